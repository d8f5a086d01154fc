"""Jobs that are waiting for a worker."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from udserve.formats.fragments import Fragment
from udserve.formats.pieces import PIECE_SIZE
from udserve.pipeline.jobs import Job

_PATIENCE = 0.1  # seconds that a job waits for a worker with its model: about what a load takes


@dataclass(eq=False)
class Holdings:
    """What the front process knows of a worker's models."""

    models: set[str] = field(default_factory=set)
    has_room: bool = True  # for another


class Ticket(NamedTuple):
    due: float
    serial: int
    job: Job
    future: asyncio.Future[list[Fragment]]
    model: str


class JobQueue:
    """A worker whose memory is full leaves a job to those that hold its model."""

    def __init__(self, workers: Sequence[Holdings]) -> None:
        self._workers = workers
        self._running = 0
        self._tickets: list[Ticket] = []
        self._idle: dict[asyncio.Future[None], Holdings] = {}
        self._serials, self._is_looking_again = itertools.count(), False

    def __len__(self) -> int:
        return len(self._tickets)

    def put(self, job: Job, handicap: float) -> asyncio.Future[list[Fragment]]:
        """The job takes its place as if it came `handicap` seconds from now."""
        future = asyncio.get_running_loop().create_future()
        model = (job.pieces[0].folder or job.model).name
        ticket = Ticket(time.monotonic() + handicap, next(self._serials), job, future, model)
        heapq.heappush(self._tickets, ticket)
        self._wake([ticket])
        return future

    async def take(self, worker: Holdings) -> list[Ticket]:
        """Up to a piece's worth of what is waiting, less the jobs that nobody wants any more."""
        while not (batch := self._batch_for(worker)):
            self._wake(self._tickets)
            await self._wait(worker)
        self._wake(self._tickets)
        self._running += len(batch)
        return batch

    def finish(self, batch: list[Ticket]) -> None:
        self._running -= len(batch)

    def fail_all(self, error: Exception) -> None:
        while self._tickets:
            if not (future := self._tickets.pop().future).done():
                future.set_exception(error)

    def _batch_for(self, worker: Holdings) -> list[Ticket]:
        batch, passed = list[Ticket](), list[Ticket]()
        # If one worker took it all, the others and the front process would sit idle.
        size, share = 0, (len(self._tickets) + self._running) / len(self._workers)
        while self._tickets and len(batch) < share:
            if batch and size + self._tickets[0].job.size > PIECE_SIZE:
                break
            if (ticket := heapq.heappop(self._tickets)).future.done():
                continue
            if ticket.model in worker.models or (not batch and self._may_load(worker, ticket)):
                worker.models.add(ticket.model)
                batch.append(ticket)
                size += ticket.job.size
            else:
                passed.append(ticket)
        for ticket in passed:
            heapq.heappush(self._tickets, ticket)
        return batch

    def _may_load(self, worker: Holdings, ticket: Ticket) -> bool:
        if worker.has_room or time.monotonic() - ticket.due > _PATIENCE:
            return True
        return not any(ticket.model in each.models or each.has_room for each in self._workers)

    async def _wait(self, worker: Holdings) -> None:
        self._idle[waiter := asyncio.get_running_loop().create_future()] = worker
        try:
            await waiter
        finally:
            del self._idle[waiter]
            if asyncio.current_task().cancelling():  # type: ignore[union-attr]
                self._wake(self._tickets)  # in case it was this taker that a job had woken

    def _wake(self, tickets: Sequence[Ticket]) -> None:
        """One idle worker that can take any of them. The latest has the warmest cache."""
        idle = [(waiter, own) for waiter, own in reversed(self._idle.items()) if not waiter.done()]
        for ticket in tickets if idle else ():
            holders = (waiter for waiter, own in idle if ticket.model in own.models)
            others = (waiter for waiter, own in idle if self._may_load(own, ticket))
            if waiter := next(itertools.chain(holders, others), None):
                waiter.set_result(None)
                return
        if idle and tickets and not self._is_looking_again:
            self._is_looking_again = True
            asyncio.get_running_loop().call_later(_PATIENCE / 2, self._look_again)

    def _look_again(self) -> None:
        self._is_looking_again = False
        self._wake(self._tickets)
