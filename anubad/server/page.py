"""The page's files, and its calls about models, sentences and corrections.

The server keeps nothing for the page but corrections, so a restart costs a reviewer nothing.
"""

import os
import re
import sys
from functools import partial
from importlib.resources import files
from pathlib import PurePath

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from anubad.documents.formats import BY_EXTENSION
from anubad.server import limits
from anubad.server.fields import Fields, read_fields
from anubad.server.libretranslate import check_traceable, describe_language
from anubad.server.models import Models, ServedModel, current_models
from anubad.server.parts import describe_row
from anubad.server.sentences import split_passages
from anubad.translation.corrections import Correction
from anubad.translator import corrections_of
from anubad_corpora.text.languages import UNSPACED, base

# Stated here because Windows takes these from a registry, where scripts can be text/plain.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_STATIC = {file.name: file for file in files(__package__).joinpath("static").iterdir()}
_CORRECTIONS_SHOWN = 100
_ADVICE_ON_OPTIONS = re.compile(r"(?:;|, or) (?:(?!, or )[^;])*(?<!\S)--[a-z].*")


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
            "separator": "" if base(served.translator.pair.target) in UNSPACED else " ",
        }
        for served in (await current_models(request)).all
    ]
    formats = list(BY_EXTENSION)
    return JSONResponse({"models": models, "formats": formats, "fileBytes": limits.FILE_BYTES})


async def split(request: Request) -> Response:
    """Split each line of `q` into rows."""
    fields, served = await model_request(request)
    lines = fields.text("q").split("\n")
    split = await served.queue_for(lines).run(partial(split_passages, served.translator, lines))
    return JSONResponse({"passages": [{"sentences": sentences} for sentences in split]})


async def trace(request: Request) -> Response:
    """Translate the neighbouring rows in `q`, and say which part of each became what."""
    fields, served = await model_request(request)
    rows = fields.texts("q")
    check_traceable(rows)
    translator = served.translator
    work = served.queue_for(rows).run(lambda: list(map(describe_row, translator.trace(rows))))
    return JSONResponse(await work)


async def learn(request: Request) -> Response:
    """Save `s` as the correction of `q`, or put it back at the `place` that `forget` gave."""
    fields, served = await model_request(request)
    correction = Correction(fields.text("q"), fields.text("s"))
    for text in correction:
        check_traceable([text])
    if fields.get("place") is None:
        added = await served.short_queue.run(partial(served.translator.learn, [correction]))
        return JSONResponse({"added": bool(added)})
    file, place = corrections_of(served.translator.models), fields.count("place", sys.maxsize)
    await served.short_queue.run(partial(file.restore, correction, place))
    return JSONResponse({"added": True})


async def forget(request: Request) -> Response:
    """Remove the correction of `q` to `s` and no other, and say in which place it was."""
    fields, served = await model_request(request)
    correction = Correction(fields.text("q"), fields.text("s"))
    work = partial(corrections_of(served.translator.models).remove, correction)
    return JSONResponse({"place": await served.short_queue.run(work)})


async def corrections(request: Request) -> Response:
    """The latest corrections, newest first."""
    _, served = await model_request(request)
    pairs = await served.short_queue.run(served.translator.corrections)
    return JSONResponse({"count": len(pairs), "latest": pairs[::-1][:_CORRECTIONS_SHOWN]})


async def model_request(request: Request, files: int = 0) -> tuple[Fields, ServedModel]:
    """A request's parameters, and the model that it names."""
    fields, models = await read_fields(request, files), await current_models(request)
    return fields, models.named(fields.text("model"))


def for_reader(message: object, models: Models) -> str:
    """A message for someone at the page, who has no command line and sees none of our folders."""
    text = _ADVICE_ON_OPTIONS.sub("", str(message))
    for served in models.all:
        folder = served.translator.model.folder
        for path in (folder.resolve(), folder):
            text = text.replace(f"{path}{os.sep}", "")
    return text


ROUTES = [
    Route("/", static),
    Route("/static/{name}", static),
    Route("/page/models", list_models, methods=["POST"]),
    Route("/page/split", split, methods=["POST"]),
    Route("/page/trace", trace, methods=["POST"]),
    Route("/page/learn", learn, methods=["POST"]),
    Route("/page/forget", forget, methods=["POST"]),
    Route("/page/corrections", corrections, methods=["POST"]),
]
