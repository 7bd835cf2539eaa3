"""`anubad serve`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from anubad.cli import options
from anubad_corpora.core.errors import require


@click.command()
@click.option(
    "--model",
    "folders",
    required=True,
    multiple=True,
    type=options.MODEL,
    help="A model's folder or packed file; repeatable.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=5000, show_default=True)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any but loopback needs an API key."
)
@click.option(
    "--api-key", envvar="ANUBAD_API_KEY", show_envvar=True, help="Require this key of clients."
)
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="ORIGIN",
    help="Let this site or browser extension call the server; repeatable.",
)
@click.option("--glossary", type=options.INPUT, help="Force these terms.")
@click.option("--native-digits", is_flag=True, help="Write numbers in the target's own digits.")
@options.settings
@options.threads
def serve(
    folders: tuple[Path, ...],
    port: int,
    host: str,
    api_key: str | None,
    origins: tuple[str, ...],
    **translating: Any,
) -> None:
    """Serve a page for translating and correcting, and LibreTranslate's API."""
    for module in ("starlette", "uvicorn", "httptools", "python_multipart"):
        require(module, "server")
    from anubad.server import app, guards
    from anubad.translator import Translator
    from anubad_corpora.core.threads import count_threads

    access = guards.Access(api_key, [origin.rstrip("/") for origin in origins])
    cores = count_threads(translating["threads"])
    app.serve(folders, partial(Translator, **translating), cores, host, port, access)
