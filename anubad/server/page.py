"""The page's files, and the calls that it makes beyond LibreTranslate's."""

from functools import partial
from importlib.resources import files
from pathlib import PurePath

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from anubad.documents.formats import BY_EXTENSION
from anubad.server import limits
from anubad.server.fields import read_fields
from anubad.server.libretranslate import check_traceable, describe_language
from anubad.server.models import current_models
from anubad.server.parts import trace_text

# Stated here because Windows takes these from a registry, where scripts can be text/plain.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_STATIC = {file.name: file for file in files(__package__).joinpath("static").iterdir()}
_CORRECTIONS_SHOWN = 100


async def static(request: Request) -> Response:
    """Send the page, or one of its files."""
    name = request.path_params.get("name", "index.html")
    if name not in _STATIC:
        raise HTTPException(404)
    return Response(_STATIC[name].read_bytes(), media_type=_TYPES.get(PurePath(name).suffix))


async def list_models(request: Request) -> Response:
    """List the models, with the formats and sizes that the server accepts."""
    await read_fields(request)
    models = [
        {
            "name": served.name,
            "engine": served.translator.model.engine,
            "source": describe_language(served.translator.pair.source),
            "target": describe_language(served.translator.pair.target),
        }
        for served in (await current_models(request)).all
    ]
    sizes = {"characters": limits.TRACED_CHARACTERS, "fileBytes": limits.FILE_BYTES}
    return JSONResponse({"models": models, "formats": list(BY_EXTENSION), **sizes})


async def trace(request: Request) -> Response:
    """Translate `q` with one model, and say which part of it became what."""
    fields, models = await read_fields(request), await current_models(request)
    text, served = fields.text("q"), models.named(fields.text("model"))
    check_traceable([text])
    work = partial(trace_text, served.translator, text)
    return JSONResponse(await served.queue_for([text]).run(work))


async def corrections(request: Request) -> Response:
    """The latest corrections, newest first, after undoing the one for the source in `undo`."""
    fields, models = await read_fields(request), await current_models(request)
    served = models.named(fields.text("model"))
    if source := fields.text("undo", ""):
        await served.short_queue.run(partial(served.translator.undo, source))
    pairs = await served.short_queue.run(served.translator.corrections)
    return JSONResponse({"count": len(pairs), "latest": pairs[::-1][:_CORRECTIONS_SHOWN]})


ROUTES = [
    Route("/", static),
    Route("/static/{name}", static),
    Route("/page/models", list_models, methods=["POST"]),
    Route("/page/trace", trace, methods=["POST"]),
    Route("/page/corrections", corrections, methods=["POST"]),
]
