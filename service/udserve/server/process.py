"""One exchange on `/process`, from the first byte of the request to the last of the reply."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Coroutine
from contextlib import ExitStack, aclosing
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from udserve import errors
from udserve.formats.fragments import write
from udserve.formats.pieces import PIECE_SIZE
from udserve.server.admission import Admission
from udserve.server.plans import Plan, checks, make_plan
from udserve.server.requests import read_submission, read_weblicht
from udserve.server.settings import Settings
from udserve.store.catalogue import Catalogue
from udserve.workers.pool import Pool

logger = logging.getLogger("udserve")
_LIGHT_BODY = 50_000  # bytes
_STATUSES: dict[type[Exception], int] = {
    errors.TooLargeError: 413,
    errors.StalledError: 408,
    errors.EncodingError: 415,
    errors.InputError: 400,
    errors.UnknownModelError: 404,
    errors.OverloadedError: 429,
}


@dataclass(frozen=True)
class Service:
    settings: Settings
    catalogue: Catalogue
    pool: Pool
    admission: Admission
    # Reading a body can take twice its size in memory, so bodies of like size take turns.
    reading: dict[int, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))


class Exchange(Response):
    """A response that reads its own request, so that one scope owns the files and the work."""

    def __init__(self, service: Service, request: Request, weblicht_step: str = "") -> None:
        super().__init__()
        self._service, self._request = service, request
        self._weblicht_step = weblicht_step
        multipart = request.headers.get("content-type", "").startswith("multipart/")
        self._udpipe_style = multipart or bool(weblicht_step)  # until the body says otherwise
        self._started = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        admission = self._service.admission
        try:
            with admission.place(), ExitStack() as resources:
                body, size = await admission.spool(self._request, resources)
                if size <= PIECE_SIZE:
                    await self._reply(self._plan(body, None), size, send)
                else:
                    await _unless_client_leaves(self._reply_at_length(body, size, send), receive)
        except ClientDisconnect:
            pass
        except (errors.UdserveError, OSError) as error:
            if self._started:
                # Returning with the reply unfinished closes the connection, which clients notice.
                logger.warning("a reply was cut short: %s", type(error).__name__)
            else:
                await self._refusal(error)(scope, receive, send)

    async def _reply_at_length(self, body: IO[bytes], size: int, send: Send) -> None:
        with TemporaryFile() as spool:
            async with self._service.reading[size.bit_length() // 2]:
                plan = await run_in_threadpool(self._plan, body, spool)
            body.close()
            await self._reply(plan, size, send)

    def _plan(self, body: IO[bytes], spool: IO[bytes] | None) -> Plan:
        headers, service = self._request.headers, self._service
        query, content_type = self._request.scope["query_string"], headers.get("content-type", "")
        if self._weblicht_step:
            submission = read_weblicht(self._weblicht_step, query, content_type, body)
        else:
            self._udpipe_style = False
            submission = read_submission(query, content_type, body)
        self._udpipe_style = submission.style in ("udpipe", "weblicht")
        if self._request.method != "POST" and not self._udpipe_style:
            raise errors.InputError("send the text as the body of a POST, or in a 'data' parameter")
        accept = headers.get("accept", "")
        return make_plan(submission, accept, service.catalogue, service.settings, spool)

    async def _reply(self, plan: Plan, size: int, send: Send) -> None:
        jobs, writer, media_type, slow_model = plan
        pool, light = self._service.pool, size <= _LIGHT_BODY and not slow_model
        headers = Headers({"content-type": media_type}).raw

        async def emit(output: bytes, more: bool) -> None:
            if not self._started:
                self._started = True
                length = [] if more else [(b"content-length", b"%d" % len(output))]
                await send(
                    {"type": "http.response.start", "status": 200, "headers": headers + length}
                )
            await send({"type": "http.response.body", "body": output, "more_body": more})

        if isinstance(jobs, list) and len(jobs) == 1:
            fragments = await pool.submit(jobs[0], light)
            return await emit(b"".join(write(writer, fragments)), more=False)
        for stream in (checks(jobs), jobs):  # a dry run writes nothing, but raises its faults
            async with aclosing(pool.stream(stream, light)) as results:
                async for fragments in results:
                    if output := b"".join(write(writer, fragments, last=False)):
                        await emit(output, more=True)
        return await emit(writer.finish(), more=False)

    def _refusal(self, error: Exception) -> Response:
        if isinstance(error, OSError):
            error = errors.StorageError(f"the server cannot store the request: {error.strerror}")
        status = _STATUSES.get(type(error), 503)
        headers = {"retry-after": "1"} if status == 429 else {}
        if status == 503:
            logger.error("%s", error)
        if self._udpipe_style:
            return PlainTextResponse(f"{error}\n", 400 if status == 404 else status, headers)
        return JSONResponse({"detail": str(error)}, status, headers)


async def _unless_client_leaves(work: Coroutine[None, None, None], receive: Receive) -> None:
    async def departure() -> None:
        await receive()  # once the body has been read, only a disconnection can follow
        task.cancel()

    task, watcher = asyncio.create_task(work), asyncio.create_task(departure())
    try:
        await task
    except asyncio.CancelledError:
        if not watcher.done():
            raise
    finally:
        watcher.cancel()
