"""The page's calls about a file: reading its rows, and writing it with the reviewer's edits."""

import json
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from anubad.documents.errors import ColumnChoiceError, EncodingError
from anubad.documents.job import Options
from anubad.documents.rows import list_rows, write_rows
from anubad.server.page import for_reader, model_request
from anubad.server.sentences import split_passages
from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError

Answer = dict[str, Any]


async def read(request: Request) -> Response:
    """Answer with a file's passages and their sentences, or with what the user must be asked."""
    return await _answer(request, _read, ["file"])


async def write(request: Request) -> Response:
    """Answer with the file in Base64, given it and a file of JSON that lists its `passages`."""
    return await _answer(request, _write, ["file", "passages"])


async def _answer(request: Request, work: Callable[..., Answer], uploads: list[str]) -> Response:
    try:
        fields, served = await model_request(request, len(uploads))
        name = PureWindowsPath(fields.file("file").filename or "").name
        contents = [await fields.file(upload).read() for upload in uploads]
    finally:
        await request.close()
    options = Options(
        encoding=fields.text("encoding", "") or None,
        columns=(fields.text("column"),) if fields.get("column") else (),
        into=fields.text("into", "") or None,
    )
    answer = await served.long_queue.run(partial(work, served.translator, name, options, *contents))
    answer["warnings"] = [for_reader(one, request.app.state.models) for one in answer["warnings"]]
    return JSONResponse(answer)


def _read(translator: Translator, name: str, options: Options, data: bytes) -> Answer:
    if not data:
        raise AnubadError(f"{name} is empty")
    try:
        rows, warnings = list_rows(data, name, translator.pair, options)
    except EncodingError:
        return {"question": {"about": "encoding"}, "warnings": []}
    except ColumnChoiceError as error:
        columns = [column._asdict() for column in error.columns]
        return {"question": {"about": "columns", "columns": columns}, "warnings": []}
    split = split_passages(translator, (row.source for row in rows))
    passages = [
        # A translation that the file already has cannot be shared out among the sentences.
        row._asdict() | {"sentences": sentences if row.translation is None else [row.source]}
        for row, sentences in zip(rows, split, strict=True)
    ]
    return {"passages": passages, "warnings": warnings}


def _write(translator: Translator, name: str, options: Options, data: bytes, sent: bytes) -> Answer:
    try:
        passages = json.loads(sent)
        sources = [passage["source"] for passage in passages]
        texts = {at: str.strip(passage["text"]) for at, passage in enumerate(passages)}
        confirmed = [at for at, passage in enumerate(passages) if passage["isConfirmed"]]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise AnubadError("the rows are damaged; reload the page") from None
    pair = translator.pair
    # After an upgrade the file may be read otherwise, and rows would land in the wrong places.
    if sources != [row.source for row in list_rows(data, name, pair, options).rows]:
        raise AnubadError(f"the rows no longer match {name}")
    content, warnings = write_rows(
        data, name, pair, texts, options, confirmed=confirmed, translator=translator
    )
    return {"content": b64encode(content).decode(), "warnings": warnings}


ROUTES = [
    Route("/page/read", read, methods=["POST"]),
    Route("/page/write", write, methods=["POST"]),
]
