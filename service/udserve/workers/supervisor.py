"""Keeps one worker process running, fed and watched."""

import asyncio
import logging
import multiprocessing
import os
import pickle
import signal
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

from udserve.errors import UdserveError, WorkerError
from udserve.inference.devices import Device
from udserve.pipeline.jobs import Job
from udserve.workers.interpreter import collect_rarely, switch_often
from udserve.workers.job_queue import Holdings, JobQueue
from udserve.workers.logs import configure_logging
from udserve.workers.messages import HEADER_SIZE, MEMORY_BUDGET, Report, Result, frame

_PULSE, _SILENCE = 0.5, 10.0  # seconds between pings, and without an answer to one
_RESTART_DELAY = 0.2
logger = logging.getLogger("udserve")


class WorkerSettings(NamedTuple):
    memory_budget: int = MEMORY_BUDGET
    stuck_after: float | None = None  # seconds on one batch, after which the worker is replaced
    warm_up: Sequence[Job] = ()
    observe: Callable[[Report], None] = lambda _: None


class _Lane:
    """A connection to one of a worker's threads."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._asked_at: float | None = None

    @property
    def busy_for(self) -> float:
        return 0.0 if self._asked_at is None else time.monotonic() - self._asked_at

    async def ask(self, jobs: Sequence[Job]) -> Report:
        self._asked_at = time.monotonic()
        self._writer.write(frame(jobs))
        size = int.from_bytes(await self._reader.readexactly(HEADER_SIZE))
        report: Report = pickle.loads(await self._reader.readexactly(size))
        self._asked_at = None
        return report

    def close(self) -> None:
        self._writer.close()


class Supervisor:
    """The worker has a lane for each queue, and one more on which it is pinged."""

    def __init__(
        self,
        device: Device,
        queues: Sequence[JobQueue],
        settings: WorkerSettings,
        holdings: Holdings,
    ) -> None:
        self._device, self._queues, self._settings = device, queues, settings
        self._pings: _Lane | None = None
        self._down = False
        self.warm = False
        self.holdings = holdings

    @property
    def healthy(self) -> bool:
        """A worker that is starting for the first time gets the benefit of the doubt."""
        return not self._down and not (self._pings and self._pings.busy_for > _SILENCE)

    async def run(self) -> None:
        while True:
            try:
                await self._run_process()
            except* (EOFError, OSError) as failure:
                stuck = failure.subgroup(TimeoutError)
                logger.error("a worker %s; starting another", "is stuck" if stuck else "died")
            self._down, self.warm, self._pings = True, False, None
            self.holdings.models, self.holdings.has_room = set(), False
            await asyncio.sleep(_RESTART_DELAY)

    async def _run_process(self) -> None:
        with ExitStack() as resources:
            pairs = [socket.socketpair() for _ in range(1 + len(self._queues))]
            ours, theirs = zip(*pairs, strict=True)
            arguments = theirs, self._device, self._settings.memory_budget, logger.level
            # With one heap, a thread reuses the memory that another freed after loading a model.
            os.environ.setdefault("MALLOC_ARENA_MAX", "1")
            process = multiprocessing.get_context("spawn").Process(target=_start, args=arguments)
            process.start()
            resources.callback(process.join)
            resources.callback(process.kill)
            for end in theirs:
                end.close()
            streams = [await asyncio.open_connection(sock=end, limit=1 << 22) for end in ours]
            pings, *lanes = (resources.enter_context(closing(_Lane(*each))) for each in streams)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._watch([pings, *lanes]))
                try:
                    await self._warm_up(pings)  # meanwhile, jobs go to the other workers
                except EOFError, OSError:
                    for queue in self._queues:  # they might otherwise wait for ever
                        queue.fail_all(WorkerError("a worker could not start; see the log"))
                    raise
                for lane, queue in zip(lanes, self._queues, strict=True):
                    tasks.create_task(self._feed(lane, queue))
                self._pings = pings
                while True:
                    await asyncio.sleep(_PULSE)
                    await pings.ask([])

    async def _warm_up(self, lane: _Lane) -> None:
        report = await lane.ask(self._settings.warm_up)
        errors = [result for result in report.results if isinstance(result, UdserveError)]
        for error in errors:
            logger.error("cannot preload: %s", error)
        self._down, self.warm = False, not errors
        self._note(report)

    def _note(self, report: Report) -> None:
        self.holdings.models, self.holdings.has_room = set(report.loaded_models), report.has_room

    async def _watch(self, lanes: Sequence[_Lane]) -> None:
        while limit := self._settings.stuck_after:
            await asyncio.sleep(_PULSE)
            if self._pings and any(lane.busy_for > limit for lane in lanes):
                raise TimeoutError

    async def _feed(self, lane: _Lane, queue: JobQueue) -> None:
        while batch := await queue.take(self.holdings):
            results: Sequence[Result] = [WorkerError("a worker stopped; try again")] * len(batch)
            try:
                report = await lane.ask([ticket.job for ticket in batch])
                results = report.results
                self._note(report)
                self._settings.observe(report)
            finally:
                queue.finish(batch)
                for ticket, result in zip(batch, results, strict=True):
                    if (future := ticket.future).done():
                        continue
                    if isinstance(result, UdserveError):
                        future.set_exception(result)
                    else:
                        future.set_result(result)


def _start(lanes: Sequence[socket.socket], device: Device, memory: int, log_level: int) -> None:
    # A signal to the whole group is for the front process, which finishes its requests first.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    collect_rarely()
    switch_often()
    configure_logging(log_level or logging.WARNING)

    from udserve.workers.worker import work  # only workers pay for Numba and ONNX Runtime

    work(lanes, device, memory)
