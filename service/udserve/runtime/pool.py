"""Worker processes, and the queues in front of them. Knows nothing of HTTP.

Each worker has two lanes. Short jobs have one to themselves, so they never wait for a long job
to finish, and whatever has queued up while a lane was busy goes to it as one batch.
"""

import asyncio
import heapq
import itertools
import logging
import multiprocessing
import os
import pickle
import signal
import socket
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Sequence
from typing import NamedTuple, Self

from udserve.errors import UdserveError, WorkerError
from udserve.formats.pieces import PIECE_SIZE
from udserve.formats.writers import Fragment
from udserve.jobs import Job
from udserve.logs import configure_logging
from udserve.runtime.cpus import usable_cpus
from udserve.runtime.devices import CPU, Device
from udserve.runtime.messages import HEADER_SIZE, Result, frame

MEMORY_BUDGET = 4_000_000_000
_SHORT_JOB = 2_000  # characters
_HANDICAP = 1.0  # seconds for which the later jobs of a request give way to new requests
_RESTART_DELAY = 0.2
logger = logging.getLogger("udserve")


class _Ticket(NamedTuple):
    due: float
    serial: int
    job: Job
    future: asyncio.Future[list[Fragment]]


class _Queue:
    def __init__(self) -> None:
        self._tickets: list[_Ticket] = []
        self._idle: list[asyncio.Future[None]] = []

    def put(self, ticket: _Ticket) -> None:
        heapq.heappush(self._tickets, ticket)
        self._wake()

    async def take(self) -> list[_Ticket]:
        """A fair share of what is waiting, less the jobs that nobody wants any more."""
        batch: list[_Ticket] = []
        while not batch:
            while not self._tickets:
                self._idle.append(waiter := asyncio.get_running_loop().create_future())
                await waiter
            size = 0
            while self._tickets and (not batch or size + self._tickets[0].job.size <= PIECE_SIZE):
                if not (ticket := heapq.heappop(self._tickets)).future.done():
                    batch.append(ticket)
                    size += ticket.job.size
        if self._tickets:
            self._wake()
        return batch

    def _wake(self) -> None:
        while self._idle:
            if not (waiter := self._idle.pop()).done():  # the latest has the warmest cache
                return waiter.set_result(None)
        return None


class Pool:
    """An async context manager. By default it has a worker for each GPU, or for each CPU."""

    def __init__(
        self,
        devices: Sequence[Device] = (CPU,),
        workers: int | None = None,
        memory_budget: int = MEMORY_BUDGET,
    ) -> None:
        count = workers or (usable_cpus() if devices[0].gpu is None else len(devices))
        self.devices = list(itertools.islice(itertools.cycle(devices), count))
        self._memory_budget = memory_budget // count
        self._short, self._long = _Queue(), _Queue()
        self._serials = itertools.count()
        self._supervisors: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        logger.info("starting workers on: %s", ", ".join(map(str, self.devices)))
        self._supervisors = [asyncio.create_task(self._supervise(each)) for each in self.devices]
        return self

    async def __aexit__(self, *_: object) -> None:
        for supervisor in self._supervisors:
            supervisor.cancel()
        await asyncio.gather(*self._supervisors, return_exceptions=True)

    def submit(self, job: Job, handicap: float = 0.0) -> asyncio.Future[list[Fragment]]:
        future = asyncio.get_running_loop().create_future()
        queue = self._short if job.size <= _SHORT_JOB and not handicap else self._long
        queue.put(_Ticket(time.monotonic() + handicap, next(self._serials), job, future))
        return future

    async def stream(self, jobs: Iterable[Job]) -> AsyncGenerator[list[Fragment]]:
        """The results in order. It runs just far enough ahead of its reader to fill the workers."""
        pending: deque[asyncio.Future[list[Fragment]]] = deque()
        try:
            for index, job in enumerate(jobs):
                pending.append(self.submit(job, _HANDICAP if index else 0.0))
                if len(pending) > 2 * len(self.devices):
                    yield await pending.popleft()
            while pending:
                yield await pending.popleft()
        finally:
            for future in pending:
                if not future.cancel():
                    future.exception()  # it is of no interest now, and asyncio would log it

    async def _supervise(self, device: Device) -> None:
        while True:
            ours, theirs = zip(socket.socketpair(), socket.socketpair(), strict=True)
            process = multiprocessing.get_context("spawn").Process(
                target=_start_worker, args=(theirs, device, self._memory_budget, logger.level)
            )
            process.start()
            for lane in theirs:
                lane.close()
            try:
                async with asyncio.TaskGroup() as lanes:
                    for lane, queue in zip(ours, (self._short, self._long), strict=True):
                        lanes.create_task(_drive(lane, queue))
            except* (EOFError, ConnectionError):
                logger.error("worker %s died; starting another", process.pid)
            finally:
                process.kill()
                process.join()
            await asyncio.sleep(_RESTART_DELAY)


async def _drive(lane: socket.socket, queue: _Queue) -> None:
    reader, writer = await asyncio.open_connection(sock=lane, limit=1 << 22)
    batch: list[_Ticket] = []

    async def exchange() -> None:
        while True:
            batch[:] = await queue.take()
            writer.write(frame([ticket.job for ticket in batch]))
            await replied.wait()
            replied.clear()

    replied = asyncio.Event()
    sender = asyncio.create_task(exchange())
    try:
        while True:  # always reading, so that the death of an idle worker is seen at once
            size = int.from_bytes(await reader.readexactly(HEADER_SIZE))
            _settle(batch, pickle.loads(await reader.readexactly(size)))
            replied.set()
    finally:
        sender.cancel()
        writer.close()
        _settle(batch, [WorkerError("a worker process stopped; try again")] * len(batch))


def _settle(batch: list[_Ticket], results: list[Result]) -> None:
    for ticket, result in zip(batch, results, strict=True):
        if ticket.future.done():
            continue
        if isinstance(result, UdserveError):
            ticket.future.set_exception(result)
        else:
            ticket.future.set_result(result)
    batch.clear()


def _start_worker(
    lanes: Sequence[socket.socket], device: Device, memory_budget: int, log_level: int
) -> None:
    # A signal to the whole group is for the front process, which finishes its requests first.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    configure_logging(log_level or logging.WARNING)

    from udserve.runtime.worker import work  # only workers pay for Numba and ONNX Runtime

    work(lanes, device, memory_budget)
