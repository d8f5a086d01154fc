"""Whole documents to output bytes, on as many cores as the input is worth."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from udserve.formats.pieces import Document
from udserve.formats.writers import WRITERS, Fragment
from udserve.jobs import Job, make_jobs
from udserve.options import Options
from udserve.runtime.cpus import usable_cpus
from udserve.runtime.devices import CPU, Device

_JOBS_WORTH_A_POOL = 4
Emit = Callable[[list[Fragment]], None]


def write_documents(
    options: Options,
    documents: Iterable[Document],
    write: Callable[[bytes], object],
    devices: Sequence[Device] = (CPU,),
    workers: int | None = None,
) -> None:
    writer = WRITERS[options.output](options.model.name)

    def emit(fragments: list[Fragment]) -> None:
        write(b"".join(map(writer.add, fragments)))

    jobs = make_jobs(options, documents)
    first = list(islice(jobs, _JOBS_WORTH_A_POOL))
    workers = workers or (usable_cpus() if devices[0] == CPU else len(devices))
    if workers > 1 and len(first) == _JOBS_WORTH_A_POOL:
        _run_in_pool(chain(first, jobs), emit, devices, workers)
    else:
        _run_here(options, chain(first, jobs), emit, devices[0])
    write(writer.finish())


# Each of these imports what it needs, since start-up is most of the time that a short text takes.


def _run_here(options: Options, jobs: Iterator[Job], emit: Emit, device: Device) -> None:
    from udserve.pipeline import run_job
    from udserve.runtime.model import Model

    model = Model.load(options.model, device)
    for job in jobs:
        emit(run_job(model, job))


def _run_in_pool(jobs: Iterator[Job], emit: Emit, devices: Sequence[Device], workers: int) -> None:
    import asyncio

    from udserve.runtime.pool import Pool

    async def run() -> None:
        async with Pool(devices, workers) as pool:
            async for fragments in pool.stream(jobs):
                emit(fragments)

    asyncio.run(run())
