"""Runs jobs outside a server, on as many cores as they are worth."""

from collections.abc import Generator, Iterator, Sequence
from itertools import chain, islice

from udserve.formats.fragments import Fragment
from udserve.inference.devices import Device
from udserve.pipeline.jobs import Job

_JOBS_WORTH_A_POOL = 8


def run_all(jobs: Iterator[Job], devices: Sequence[Device]) -> Generator[Fragment]:
    """With a worker for each item of `devices` if there are enough.

    Close the generator, so that the workers end.
    """
    first = list(islice(jobs, _JOBS_WORTH_A_POOL))
    # Each path imports what it needs, since start-up is most of the time that a short text takes.
    if len(devices) > 1 and len(first) == _JOBS_WORTH_A_POOL:
        yield from _run_in_pool(chain(first, jobs), devices)
    elif first:
        from udserve.pipeline.steps import stream_fragments
        from udserve.workers.model_cache import ModelCache

        yield from stream_fragments(ModelCache(devices[0]).get, chain(first, jobs))


def _run_in_pool(jobs: Iterator[Job], devices: Sequence[Device]) -> Iterator[Fragment]:
    import asyncio

    from udserve.workers.pool import Pool
    from udserve.workers.supervisor import WorkerSettings

    pool = Pool(devices, WorkerSettings())
    results = pool.stream(jobs)

    async def following() -> list[Fragment] | None:
        return await anext(results, None)

    with asyncio.Runner() as runner:  # as it closes, it cancels the pool's tasks
        runner.run(pool.__aenter__())
        while (fragments := runner.run(following())) is not None:
            yield from fragments
