"""LibreTranslate's API. Beyond it, a `model` parameter chooses among models of one pair."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from anubad.documents import FORMATS, Options, translate_file, translate_html
from anubad.server import limits
from anubad.server.downloads import Downloads
from anubad.server.fields import Fields, read_fields
from anubad.server.models import Models, Served, current_models
from anubad.server.queues import measure
from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import language_name

router = APIRouter()


@router.post("/translate")
async def translate(request: Request) -> Response:
    fields, models = await read_fields(request), await current_models(request)
    texts, target = fields.texts("q"), models.language(fields.text("target"))
    count = fields.count("alternatives", limits.ALTERNATIVES)
    if (form := fields.text("format", "text")) not in ("text", "html"):
        raise AnubadError("the format parameter must be text or html")

    answer: dict[str, Sequence[Any]] = {}
    source, confidence = _source(fields, models, target)
    if confidence is not None:
        answer["detectedLanguage"] = [_detected(source, confidence)] * len(texts)

    alternatives: Sequence[Sequence[str]] = [()] * len(texts)
    if source != target:
        served = models.between(source, target, fields.text("model", ""))[0]
        lane = served.lane_for(texts)
        if form == "html":
            texts = await lane.run(partial(translate_html, served.translator, texts))
        elif count:
            check_traceable(texts)
            found = await lane.run(lambda: [_best(served.translator, t, count) for t in texts])
            texts, alternatives = [best[0] for best in found], [best[1:] for best in found]
        else:
            texts = await served.translate(texts)
    answer["translatedText"] = texts
    if count:
        answer["alternatives"] = alternatives
    is_list = isinstance(fields["q"], list)
    return JSONResponse({key: each if is_list else each[0] for key, each in answer.items()})


@router.post("/translate_file")
async def translate_upload(request: Request) -> Response:
    try:
        fields, models = await read_fields(request, files=1), await current_models(request)
        upload, served = fields.file("file"), _model_for_file(fields, models)
        name = PureWindowsPath(upload.filename or "").name  # which ends at either kind of slash
        suffix = Path(name).suffix.lower()
        if suffix not in FORMATS:
            raise AnubadError(f"cannot translate {name}; the formats are {', '.join(FORMATS)}")
        columns = tuple(fields.texts("column")) if fields.get("column") else ()
        options = Options(fields.text("encoding", "") or None, columns)
        work = partial(_translate_bytes, served.translator, await upload.read(), name, options)
    finally:
        await request.close()
    content = await served.long.run(work)
    downloads: Downloads = request.app.state.downloads
    token = downloads.add(f"{Path(name).stem}.{served.translator.pair.target}{suffix}", content)
    return JSONResponse({"translatedFileUrl": f"{request.base_url}download_file/{token}{suffix}"})


@router.get("/download_file/{name}")
async def download(request: Request, name: str) -> Response:
    downloads: Downloads = request.app.state.downloads
    if not (file := downloads.get(name.partition(".")[0])):
        raise HTTPException(404, "there is no such file, or it has expired; translate it again")
    disposition = f"attachment; filename*=utf-8''{quote(file.name, safe='', errors='replace')}"
    return Response(
        file.content, 200, {"Content-Disposition": disposition}, "application/octet-stream"
    )


@router.post("/suggest")
async def suggest(request: Request) -> Response:
    """Teach the correction to every model of the pair."""
    fields, models = await read_fields(request), await current_models(request)
    pair = fields.text("q"), fields.text("s")
    target = models.language(fields.text("target"))
    source, _ = _source(fields, models, target)
    for text in pair:
        check_traceable([text])
    for served in models.between(source, target, fields.text("model", "")):
        await served.lane_for(pair).run(partial(served.translator.learn, [pair]))
    return JSONResponse({"success": True})


@router.post("/detect")
async def detect(request: Request) -> Response:
    fields, models = await read_fields(request), await current_models(request)
    best, *others = models.detect(fields.texts("q"))
    return JSONResponse([_detected(*found) for found in [best, *(o for o in others if o[1] > 0)]])


@router.get("/languages")
async def list_languages(request: Request) -> Response:
    served = (await current_models(request)).languages().items()
    return JSONResponse(
        [describe_language(code) | {"targets": list(map(_code, into))} for code, into in served]
    )


@router.get("/frontend/settings")
async def settings(request: Request) -> Response:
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
            "supportedFilesFormat": list(FORMATS),
            "language": {"source": source, "target": target},
        }
    )


@router.get("/health")
async def health() -> Response:
    return JSONResponse({"status": "ok"})


def check_traceable(texts: Sequence[str]) -> None:
    if measure(texts) > limits.TRACED_CHARACTERS + 1:
        limit = f"{limits.TRACED_CHARACTERS:,} characters"
        raise HTTPException(
            413, f"over the limit of {limit} for the page, alternatives and corrections"
        )


def describe_language(language: str) -> dict[str, Any]:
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


def _best(translator: Translator, text: str, alternatives: int) -> list[str]:
    """The translation, then its alternatives. A line that has too few keeps its best."""
    traces = translator.trace(text.split("\n"), alternatives=alternatives)
    lines = [[trace.text, *trace.alternatives] for trace in traces]
    ranks = range(max(map(len, lines)))
    return ["\n".join(line[rank if rank < len(line) else 0] for line in lines) for rank in ranks]


def _model_for_file(fields: Fields, models: Models) -> Served:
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
