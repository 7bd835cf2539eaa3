"""A request's parameters, which may come as JSON, as a form or in the query string."""

import json
from typing import Any
from urllib.parse import parse_qsl

from starlette.datastructures import UploadFile
from starlette.requests import Request

from anubad.server import limits
from anubad_corpora.core.errors import AnubadError

_MOST_FIELDS = 100


class Fields(dict[str, Any]):
    """A request's parameters by name. Each method refuses a value of the wrong type."""

    def text(self, name: str, default: str | None = None) -> str:
        """A parameter that holds one text. It is required unless it has a default."""
        return _checked(name, self._given(name, default))

    def texts(self, name: str) -> list[str]:
        """A parameter that holds one text or a list of them."""
        value = self._given(name)
        return [_checked(name, text) for text in (value if isinstance(value, list) else [value])]

    def count(self, name: str, most: int) -> int:
        """A whole number, 0 if it is absent, brought into the range from 0 to `most`."""
        try:
            return min(max(int(self.get(name) or 0), 0), most)
        except (ValueError, TypeError, OverflowError):
            raise AnubadError(f"the {name} parameter is not a number") from None

    def flag(self, name: str) -> bool:
        """A parameter that is true or false, as JSON or a form writes it. False if absent."""
        value = str(self.get(name) or "false").lower()
        if value not in ("true", "1", "false", "0"):
            raise AnubadError(f"the {name} parameter must be true or false")
        return value in ("true", "1")

    def file(self, name: str) -> UploadFile:
        """A parameter that holds an uploaded file."""
        if not isinstance(value := self._given(name), UploadFile):
            raise AnubadError(f"the {name} parameter must be a file in a multipart form")
        return value

    def _given(self, name: str, default: str | None = None) -> Any:
        if (value := self.get(name) or default) is None:
            raise AnubadError(f"the request has no {name} parameter")
        return value


async def read_fields(request: Request, files: int = 0) -> Fields:
    """Read the parameters, and refuse the request if its API key is not among them."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    is_multipart = kind == "multipart/form-data"
    try:
        # Starlette reads what is not UTF-8 as Latin-1, so text never goes by its parsers alone.
        body = "" if files and is_multipart else (await request.body()).decode("utf-8-sig")
        fields = Fields(_parse_form(request.scope["query_string"].decode()))
        if is_multipart:
            fields |= await request.form(
                max_files=files, max_fields=_MOST_FIELDS, max_part_size=limits.TEXT_BYTES
            )
        elif kind.endswith("json") or body.startswith("{"):  # `curl -d` calls everything a form
            fields |= _parse_json(body)
        else:
            fields |= _parse_form(body)
    except UnicodeError:
        raise AnubadError("the request is not UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise AnubadError(f"the request is not valid JSON or a valid form: {error}") from None
    request.app.state.access.check_key(fields.get("api_key"))
    return fields


def _parse_form(text: str) -> list[tuple[str, str]]:
    return parse_qsl(text, errors="strict", max_num_fields=_MOST_FIELDS)


def _parse_json(text: str) -> dict[str, Any]:
    if not isinstance(value := json.loads(text, strict=False), dict):
        raise AnubadError("the request's JSON must be an object")
    return value


def _checked(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise AnubadError(f"the {name} parameter must be text")
    try:
        value.encode()
    except UnicodeError:
        raise AnubadError(f"the {name} parameter holds half of a surrogate pair") from None
    return value.replace("\r\n", "\n")  # as browsers send a line break in a form
