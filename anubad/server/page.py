"""The page's files, and the calls that it makes beyond LibreTranslate's."""

from functools import partial
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from anubad.documents import FORMATS
from anubad.server import limits
from anubad.server.fields import read_fields
from anubad.server.libretranslate import check_traceable, describe_language
from anubad.server.models import current_models
from anubad.server.parts import trace_text

router = APIRouter()

# Stated here because Windows takes these from a registry, where scripts can be text/plain.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_STATIC = {file.name: file for file in files(__package__).joinpath("static").iterdir()}
_CORRECTIONS_SHOWN = 100


@router.get("/")
async def index() -> Response:
    return await static("index.html")


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if name not in _STATIC:
        raise HTTPException(404)
    return Response(_STATIC[name].read_bytes(), media_type=_TYPES.get(PurePath(name).suffix))


@router.post("/page/models")
async def list_models(request: Request) -> Response:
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
    return JSONResponse({"models": models, "formats": list(FORMATS), **sizes})


@router.post("/page/trace")
async def trace(request: Request) -> Response:
    fields, models = await read_fields(request), await current_models(request)
    text, served = fields.text("q"), models.named(fields.text("model"))
    check_traceable([text])
    work = partial(trace_text, served.translator, text)
    return JSONResponse(await served.lane_for([text]).run(work))


@router.post("/page/corrections")
async def corrections(request: Request) -> Response:
    """The latest corrections, newest first, after undoing the one for the source in `undo`."""
    fields, models = await read_fields(request), await current_models(request)
    served = models.named(fields.text("model"))
    if source := fields.text("undo", ""):
        await served.short.run(partial(served.translator.undo, source))
    pairs = await served.short.run(served.translator.corrections)
    return JSONResponse({"count": len(pairs), "latest": pairs[::-1][:_CORRECTIONS_SHOWN]})
