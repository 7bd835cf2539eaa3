"""LibreTranslate's API. Beyond it, `model` chooses among the models of one pair, and `checks`
asks for each sentence's confidence and marks."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from anubad.documents import Options, translate_file, translate_html
from anubad.documents.formats import BY_EXTENSION, list_extensions
from anubad.server import limits, weblate
from anubad.server.downloads import Downloads
from anubad.server.fields import Fields, read_fields
from anubad.server.models import Models, ServedModel, current_models
from anubad.server.parts import describe_checks
from anubad.server.queues import request_size
from anubad.tracing import Trace
from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import language_name


async def translate(request: Request) -> Response:
    """Translate `q`, which is a text or a list of texts, as plain text or as HTML."""
    fields, models = await read_fields(request), await current_models(request)
    if weblate.is_unserved_settings_check(request, fields, models):
        return JSONResponse(weblate.SETTINGS_CHECK_ANSWER)
    texts, target = fields.texts("q"), models.language(fields.text("target"))
    count = fields.count("alternatives", limits.ALTERNATIVES)
    if (form := fields.text("format", "text")) not in ("text", "html"):
        raise AnubadError("the format parameter must be text or html")
    if (with_checks := fields.flag("checks")) and form == "html":
        raise AnubadError("the checks parameter is for the format text")

    answer: dict[str, Sequence[Any]] = {}
    source, confidence = _source(fields, models, target)
    if confidence is not None:
        answer["detectedLanguage"] = [_detected(source, confidence)] * len(texts)

    alternatives: Sequence[Sequence[str]] = [()] * len(texts)
    checks: Sequence[Sequence[Any]] = [()] * len(texts)
    if source != target:
        served = models.between(source, target, fields.text("model", ""))[0]
        queue = served.queue_for(texts)
        if form == "html":
            texts = await queue.run(partial(translate_html, served.translator, texts))
        elif count or with_checks:
            check_traceable(texts)
            trace = partial(served.translator.trace, alternatives=count)
            traces = await queue.run(lambda: [trace(text.split("\n")) for text in texts])
            found = list(map(_with_alternatives, traces))
            checks = list(map(describe_checks, traces)) if with_checks else checks
            texts, alternatives = [best[0] for best in found], [best[1:] for best in found]
        else:
            texts = await served.translate(texts)
    answer["translatedText"] = texts
    if count:
        answer["alternatives"] = alternatives
    if with_checks:
        answer["sentences"] = checks
    is_list = isinstance(fields["q"], list)
    return JSONResponse({key: each if is_list else each[0] for key, each in answer.items()})


async def translate_upload(request: Request) -> Response:
    """Translate an uploaded document, and answer with the address of the result."""
    try:
        fields, models = await read_fields(request, files=1), await current_models(request)
        upload, served = fields.file("file"), _model_for_file(fields, models)
        name = PureWindowsPath(upload.filename or "").name  # which ends at either kind of slash
        suffix = Path(name).suffix.lower()
        if suffix not in BY_EXTENSION:
            raise AnubadError(f"cannot translate {name}; the formats are {list_extensions()}")
        columns = tuple(fields.texts("column")) if fields.get("column") else ()
        options = Options(encoding=fields.text("encoding", "") or None, columns=columns)
        work = partial(_translate_bytes, served.translator, await upload.read(), name, options)
    finally:
        await request.close()
    content = await served.long_queue.run(work)
    downloads: Downloads = request.app.state.downloads
    token = downloads.add(f"{Path(name).stem}.{served.translator.pair.target}{suffix}", content)
    return JSONResponse({"translatedFileUrl": f"{request.base_url}download_file/{token}{suffix}"})


async def download(request: Request) -> Response:
    """Send a translated document to whoever has its token."""
    downloads: Downloads = request.app.state.downloads
    if not (file := downloads.get(request.path_params["name"].partition(".")[0])):
        raise HTTPException(404, "there is no such file, or it has expired; translate it again")
    disposition = f"attachment; filename*=utf-8''{quote(file.name, safe='', errors='replace')}"
    headers = {"Content-Disposition": disposition}
    return Response(file.content, headers=headers, media_type="application/octet-stream")


async def suggest(request: Request) -> Response:
    """Save a correction in every model of the pair."""
    fields, models = await read_fields(request), await current_models(request)
    pair = fields.text("q"), fields.text("s")
    target = models.language(fields.text("target"))
    source, _ = _source(fields, models, target)
    for text in pair:
        check_traceable([text])
    for served in models.between(source, target, fields.text("model", "")):
        await served.queue_for(pair).run(partial(served.translator.learn, [pair]))
    return JSONResponse({"success": True})


async def detect(request: Request) -> Response:
    """Rank the served languages for `q`."""
    fields, models = await read_fields(request), await current_models(request)
    best, *others = models.detect(fields.texts("q"))
    possible = [(language, confidence) for language, confidence in others if confidence > 0]
    return JSONResponse([_detected(*found) for found in [best, *possible]])


async def list_languages(request: Request) -> Response:
    """List the served languages, each with those that it can be translated into."""
    served = (await current_models(request)).languages().items()
    return JSONResponse(
        [describe_language(code) | {"targets": list(map(_code, into))} for code, into in served]
    )


async def settings(request: Request) -> Response:
    """Tell a LibreTranslate client what this server offers."""
    pair = (await current_models(request)).all[0].translator.pair
    source, target = map(describe_language, pair)
    has_key = bool(request.app.state.access.api_key)
    return JSONResponse(
        {
            "charLimit": limits.TRACED_CHARACTERS,
            "frontendTimeout": 100,
            "apiKeys": has_key,
            "keyRequired": has_key,
            "suggestions": True,
            "filesTranslation": True,
            "supportedFilesFormat": list(BY_EXTENSION),
            "language": {"source": source, "target": target},
        }
    )


async def health(_: Request) -> Response:
    """Answer that the server is up."""
    return JSONResponse({"status": "ok"})


def check_traceable(texts: Sequence[str]) -> None:
    """Refuse texts that are too long to trace, which costs many times a plain translation."""
    if request_size(texts) > limits.TRACED_CHARACTERS + 1:
        limit = f"{limits.TRACED_CHARACTERS:,} characters"
        raise HTTPException(
            413, f"over the limit of {limit} for the page, checks, alternatives and corrections"
        )


def describe_language(language: str) -> dict[str, Any]:
    """A language's code and name, as the API gives them."""
    return {"code": _code(language), "name": language_name(language)}


def _code(language: str) -> str:
    return language.replace("_", "-")


def _detected(language: str, confidence: float) -> dict[str, Any]:
    return {"confidence": confidence, "language": _code(language)}


def _source(fields: Fields, models: Models, target: str) -> tuple[str, float | None]:
    """The language of `q`, with a confidence if it had to be detected."""
    if fields.text("source").lower() == "auto":
        return models.detect(fields.texts("q"), models.sources(target))[0]
    return models.language(fields.text("source")), None


def _with_alternatives(traces: Sequence[Trace]) -> list[str]:
    """The translation, then its alternatives. A line that has too few keeps its best."""
    lines = [[trace.text, *trace.alternatives] for trace in traces]
    ranks = range(max(map(len, lines)))
    return ["\n".join(line[rank if rank < len(line) else 0] for line in lines) for rank in ranks]


def _model_for_file(fields: Fields, models: Models) -> ServedModel:
    target = models.language(fields.text("target"))
    if fields.text("source").lower() != "auto":
        source = models.language(fields.text("source"))
    elif len(sources := models.sources(target)) == 1:
        source = sources[0]
    else:
        raise AnubadError(f"{len(sources)} languages go into {target}; name the file's source")
    return models.between(source, target, fields.text("model", ""))[0]


def _translate_bytes(translator: Translator, content: bytes, name: str, options: Options) -> bytes:
    suffix = Path(name).suffix
    with tempfile.TemporaryDirectory(prefix="anubad-") as folder:
        # The client's name for the file never reaches the file system, nor ours the client.
        source, output = Path(folder, f"source{suffix}"), Path(folder, f"output{suffix}")
        source.write_bytes(content)
        try:
            translate_file(translator, source, output, options=options)
        except AnubadError as error:
            raise AnubadError(str(error).replace(str(source), name)) from error
        return output.read_bytes()


ROUTES = [
    Route("/translate", translate, methods=["POST"]),
    Route("/translate_file", translate_upload, methods=["POST"]),
    Route("/download_file/{name}", download),
    Route("/suggest", suggest, methods=["POST"]),
    Route("/detect", detect, methods=["POST"]),
    Route("/languages", list_languages),
    Route("/frontend/settings", settings),
    Route("/health", health),
]
