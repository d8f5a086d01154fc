"""Worker processes, and the queues in front of them. Knows nothing of HTTP.

Each worker has a thread for each of three queues: short jobs, those of light requests, and the
rest. So no job waits for a much longer one to finish. Whatever has queued up while a thread was
busy is shared out in batches.
"""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Sequence
from typing import Self

from udserve.formats.fragments import Fragment
from udserve.inference.devices import Device
from udserve.pipeline.jobs import Job
from udserve.workers.job_queue import Holdings, JobQueue
from udserve.workers.supervisor import Supervisor, WorkerSettings

_SHORT_JOB = 2_000  # characters
_HANDICAP = 1.0  # seconds for which the later jobs of a request give way to new requests


class Pool:
    """An async context manager. It has a worker for each item of `devices`."""

    def __init__(self, devices: Sequence[Device], settings: WorkerSettings) -> None:
        share = settings._replace(memory_budget=settings.memory_budget // len(devices))
        holdings = [Holdings() for _ in devices]
        self._queues = [JobQueue(holdings) for _ in range(3)]
        self.workers = [
            Supervisor(device, self._queues, share, own)
            for device, own in zip(devices, holdings, strict=True)
        ]
        self._tasks: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        self._tasks = [asyncio.create_task(worker.run()) for worker in self.workers]
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def waiting_jobs(self) -> int:
        return sum(map(len, self._queues))

    def submit(self, job: Job, light: bool, first: bool = True) -> asyncio.Future[list[Fragment]]:
        """`light` says that the whole request takes a moment, and `first` that this opens it."""
        short, middling, long = self._queues
        if first and job.size <= _SHORT_JOB:
            return short.put(job, 0.0)
        return middling.put(job, 0.0) if light else long.put(job, 0.0 if first else _HANDICAP)

    async def stream(
        self, jobs: Iterable[Job], light: bool = False
    ) -> AsyncGenerator[list[Fragment]]:
        """The results in order. It runs just far enough ahead of its reader to fill the workers."""
        pending: deque[asyncio.Future[list[Fragment]]] = deque()
        try:
            for index, job in enumerate(jobs):
                pending.append(self.submit(job, light, first=not index))
                if len(pending) > 2 * len(self.workers):
                    yield await pending.popleft()
            while pending:
                yield await pending.popleft()
        finally:
            for future in pending:
                if not future.cancel():
                    future.exception()  # it is of no interest now, and asyncio would log it
