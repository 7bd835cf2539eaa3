"""Putting the server together, and running it."""

import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from anubad.server import libretranslate, matches, page, page_files
from anubad.server.connections import TimedConnection
from anubad.server.downloads import Downloads
from anubad.server.guards import Access, Guard, error_response, is_loopback
from anubad.server.models import Models
from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say


def serve(
    folders: Sequence[Path],
    load: Callable[..., Translator],
    cores: int,
    host: str,
    port: int,
    access: Access,
) -> None:
    """Serve until interrupted. Port 0 takes any free port."""
    if not is_loopback(host) and not access.api_key:
        raise AnubadError(
            f"other machines could reach {host}, so give an API key in ANUBAD_API_KEY or --api-key"
        )
    with listen(host, port) as listener:
        server = make_server(create_app(Models(folders, load, cores), access))
        name = f"[{host}]" if listener.family == socket.AF_INET6 else host
        say(f"Serving at http://{name}:{listener.getsockname()[1]}/ (Ctrl+C stops it)")
        with suppress(KeyboardInterrupt):  # the usual way to stop, and no failure
            server.run([listener])


def listen(host: str, port: int) -> socket.socket:
    """The server's socket. It is opened before the models load, so a busy port fails at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        reason = f"cannot listen on {host}, port {port}: {error.strerror}"
        raise AnubadError(f"{reason}; choose another with --host or --port") from error
    # Connections inherit this. Without it, each answer's body waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_server(app: Starlette) -> uvicorn.Server:
    """The HTTP server that runs `app`."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # a query string can hold the user's text or key
        http=TimedConnection,
        lifespan="off",
        ws="none",
    )
    return uvicorn.Server(config)


def create_app(models: Models, access: Access) -> Starlette:
    """The ASGI application: the API and the page, behind the guard."""
    middleware = [Middleware(Guard, access=access)]
    if access.origins:  # outermost, so that an allowed site can also read the guard's refusals
        cors = Middleware(CORSMiddleware, allow_origins=access.origins, allow_methods=["POST"])
        middleware.insert(0, cors)
    errors = (HTTPException, AnubadError, ClientDisconnect, Exception)
    app = Starlette(
        routes=[*libretranslate.ROUTES, *matches.ROUTES, *page.ROUTES, *page_files.ROUTES],
        middleware=middleware,
        exception_handlers=dict.fromkeys(errors, _answer_error),
    )
    app.state.models, app.state.access, app.state.downloads = models, access, Downloads()
    return app


async def _answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, AnubadError) and request.url.path.startswith("/page/"):
        return error_response(HTTPException(400, page.for_reader(error, request.app.state.models)))
    if isinstance(error, AnubadError | ClientDisconnect):
        return error_response(HTTPException(400, str(error)))
    if isinstance(error, HTTPException):
        return error_response(error)
    return error_response(HTTPException(500, "the server failed; its terminal says why"))
