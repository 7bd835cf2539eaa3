"""What a request must pass before anything reads it.

A server on loopback can be reached by every page open in the user's browser. Such a page can post
a form to it, and then the browser names the page in `Origin`. Or it can point a name of its own at
127.0.0.1 (DNS rebinding), and then that name is in `Host`. Programs send no `Origin`.
"""

import asyncio
import ipaddress
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from anubad.server import limits

_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]
_FILES = {"/translate_file": 1, "/page/read": 1, "/page/write": 2}  # that each call uploads


@dataclass(frozen=True)
class Access:
    """Who may call the server."""

    api_key: str | None = None
    origins: Sequence[str] = ()  # other sites and browser extensions that may call the server

    def check_key(self, given: object) -> None:
        """Refuse a missing or wrong API key, if the server has one."""
        if not self.api_key:
            return
        if not given:
            raise HTTPException(403, "this server needs an API key, in the api_key parameter")
        pair = (str(key).encode(errors="backslashreplace") for key in (given, self.api_key))
        if not secrets.compare_digest(*pair):
            raise HTTPException(403, "invalid API key")


def is_loopback(host: str) -> bool:
    """Whether a host name or address can be reached only from this machine."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def error_response(error: HTTPException) -> JSONResponse:
    """An error in LibreTranslate's shape. It may quote a request, lone surrogates and all."""
    message = str(error.detail).encode(errors="backslashreplace").decode()
    return JSONResponse({"error": message}, error.status_code, error.headers)


class Guard:
    """Middleware that checks a request's host, origin and size."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit = _FILES.get(scope["path"], 0) * limits.FILE_BYTES or limits.TEXT_BYTES
        received = 0

        async def receive_counting() -> Message:  # a chunked request does not state its length
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received, limit)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_sender(headers)
            _check_size(int(headers.get("content-length", 0)), limit)
            await self._app(scope, receive_counting, send_with_headers)
        except HTTPException as error:
            await error_response(error)(scope, receive, send_with_headers)
        except asyncio.CancelledError:  # a second Ctrl+C, which uvicorn would report as a crash
            await error_response(HTTPException(503, "the server was stopped"))(scope, receive, send)

    def _check_sender(self, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if not self._access.api_key and not is_loopback(name):
            raise HTTPException(403, f"to be reached as '{name}', the server needs --api-key")
        # Only the browser can set Sec-Fetch-Site, and it holds where a proxy has changed Host.
        is_same_origin = headers.get("sec-fetch-site") == "same-origin"
        if not is_same_origin and origin not in (None, f"http://{host}", *self._access.origins):
            raise HTTPException(403, f"{origin} may not call this server; see --allow-origin")


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"the request is over the limit of {limit / 1e6:g} MB")
