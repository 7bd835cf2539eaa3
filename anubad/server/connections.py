"""Closing the connections of stalled clients.

uvicorn times out only a connection that is idle after an answer. One that never sends a request,
stops in the middle of it or does not read the answer would keep its socket and buffers for ever.
"""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from anubad.server import limits


class TimedConnection(HttpToolsProtocol):
    """A connection whose client must move some bytes in every period, or be waiting for us.

    A deadline for the whole request would cut off a large file on a slow line, and a timeout
    between reads would be defeated by one byte now and then.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_period()

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._timer.cancel()
        self._start_period()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _start_period(self) -> None:
        self._received, self._unsent = 0, self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(limits.STALL_SECONDS, self._end_period)

    def _end_period(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        moved = self._received + abs(self._unsent - unsent)
        if moved >= limits.STALL_BYTES or (not unsent and self._is_servers_turn()):
            self._start_period()
        else:
            self.transport.abort()  # `close` would wait for the client to read

    def _is_servers_turn(self) -> bool:
        request = self.cycle
        if request is None or request.response_complete:
            return False
        return not request.more_body or self.flow.read_paused
