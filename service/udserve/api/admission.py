"""Bounds the work that is waiting, and takes in request bodies."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from starlette.requests import Request

from udserve.api.settings import Settings
from udserve.errors import OverloadedError, StalledError, TooLargeError

IN_MEMORY = 262_144  # bytes of a spooled file


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.requests = 0
        self.bytes = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.requests >= self._settings.max_waiting_requests:
            raise OverloadedError("too many requests are waiting; try again shortly")
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1

    async def spool(self, request: Request, resources: ExitStack) -> tuple[IO[bytes], int]:
        """The whole body and its size. It counts as waiting until `resources` is closed."""
        self._check_size(int(request.headers.get("content-length", 0)))
        body = resources.enter_context(SpooledTemporaryFile(IN_MEMORY))  # noqa: SIM115
        size = 0

        def release() -> None:
            self.bytes -= size

        resources.callback(release)
        chunks = request.stream()
        while chunk := await self._in_time(chunks):
            size += len(chunk)
            self.bytes += len(chunk)
            self._check_size(size)
            # Small requests are bounded by their number, and so get in however full the disk is.
            if size > IN_MEMORY and self.bytes > max(size, self._settings.max_waiting_bytes):
                raise OverloadedError("too much text is waiting; try again shortly")
            body.write(chunk)
        body.seek(0)
        return body, size

    async def _in_time(self, chunks: AsyncIterator[bytes]) -> bytes:
        try:
            async with asyncio.timeout(self._settings.client_timeout):
                return await anext(chunks, b"")
        except TimeoutError:
            raise StalledError("the request body stopped arriving") from None

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.max_body):
            raise TooLargeError(
                f"the request body is over the limit of {limit.human_readable(True, ' ')} "
                f"({int(limit)} bytes)"
            )
