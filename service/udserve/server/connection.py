"""uvicorn's HTTP/1 protocol, mended where it would lose a request or wait for ever."""

import asyncio
import re
import socket
import string
import struct
from typing import Any, ClassVar
from urllib.parse import quote_from_bytes

from uvicorn.protocols.http import httptools_impl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

_LONGEST_LINE = 65_000  # httptools keeps offsets into a URL in 16 bits
_LONGEST_HEAD = 262_144
httptools_impl.MAX_INCOMPLETE_SIZE = _LONGEST_HEAD  # its own leaves a long URL no room for headers
_HEAD_END = re.compile(rb"\n\r?\n")
_UPGRADE = re.compile(rb"(?i)(?<=\nupgrade):")


class Connection(HttpToolsProtocol):
    patience: ClassVar[float]  # seconds to send a whole head, or to read some of a reply

    _line_length: int | None = 0  # None once the request line has ended
    _head_tail: bytes | None = b""  # the head's latest bytes; None once it has ended
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        self._start_timer()
        super().pause_writing()

    def resume_writing(self) -> None:
        self._stop_timer()
        super().resume_writing()

    def data_received(self, data: bytes | memoryview) -> None:
        if self._line_length is not None:
            # UDPipe accepts raw UTF-8 in a query string, which is what curl sends.
            line, newline, rest = bytes(data).partition(b"\n")
            if not line.isascii():
                line = quote_from_bytes(line, string.printable).encode()
                data = line + newline + rest
            length = self._line_length + len(line)
            if length > _LONGEST_LINE:
                self.send_400_response(
                    f"the URL is over {_LONGEST_LINE:,} bytes long; send the text in a POST body"
                )
                return
            self._line_length = None if newline else length
        if self._head_tail is not None:
            data = self._decline_upgrade(self._head_tail, bytes(data))
        super().data_received(data)
        if self.cycle is None or self.cycle.response_complete:
            self._start_timer()  # no request is there yet to keep time

    def send_400_response(self, msg: str) -> None:
        if self.incomplete_size > _LONGEST_HEAD:
            msg = f"the headers are over {_LONGEST_HEAD:,} bytes long"
        super().send_400_response(msg)

    def on_headers_complete(self) -> None:
        # A pipelined request may have begun in the middle of a chunk, and so gone unseen.
        if self.parser.should_upgrade():
            raise ValueError("its body would be skipped")
        self._line_length = self._head_tail = None
        if not self.flow.write_paused:
            self._stop_timer()
        super().on_headers_complete()
        if self.scope["http_version"] == "1.0":
            self._stream_without_chunks(self.cycle)

    def on_message_complete(self) -> None:
        self._line_length, self._head_tail = 0, b""
        super().on_message_complete()

    def _decline_upgrade(self, earlier: bytes, data: bytes) -> bytes:
        """Rename the header: httptools skips the body of a request that offers, say, HTTP/2."""
        seen = earlier + data
        end = found.end() if (found := _HEAD_END.search(seen)) else len(seen)
        self._head_tail = seen[-len(b"\nupgrade") :]
        return (_UPGRADE.sub(b"-declined:", seen[:end]) + seen[end:])[len(earlier) :]

    def _stream_without_chunks(self, cycle: RequestResponseCycle) -> None:
        """HTTP/1.0 ends a body by closing. So that a cut one shows, that ends in a reset."""
        send, channel = cycle.send, self.transport.get_extra_info("socket")

        async def send_plainly(message: Any) -> None:
            cycle.expected_content_length = len(message.get("body", b""))
            if not self.transport.is_closing():
                linger = struct.pack("ii", message.get("more_body", False), 0)
                channel.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            await send(message)

        cycle.chunked_encoding = False
        cycle.send = send_plainly  # type: ignore[method-assign]

    def _start_timer(self) -> None:
        self._timer = self._timer or self.loop.call_later(self.patience, self.transport.abort)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
