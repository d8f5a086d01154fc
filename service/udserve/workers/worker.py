"""A worker process: jobs in, fragments of output out."""

import logging
import pickle
import socket
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from udserve.errors import UdserveError, WorkerError
from udserve.inference.devices import Device
from udserve.options import Options
from udserve.pipeline.jobs import Job
from udserve.pipeline.steps import run_jobs
from udserve.pipeline.tally import Tally
from udserve.pipeline.warm_up import compile_kernels
from udserve.workers.messages import HEADER_SIZE, Report, Result, frame
from udserve.workers.model_cache import ModelCache

logger = logging.getLogger("udserve")


def work(lanes: Sequence[socket.socket], device: Device, memory_budget: int) -> None:
    """Serve each lane on a thread of its own, until the front process closes it."""
    compile_kernels()
    models = ModelCache(device, memory_budget)
    threads = [threading.Thread(target=_serve_lane, args=(lane, models)) for lane in lanes]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _serve_lane(lane: socket.socket, models: ModelCache) -> None:
    with suppress(EOFError, ConnectionError), lane, lane.makefile("rb") as incoming:
        while len(incoming.read(HEADER_SIZE)) == HEADER_SIZE:
            lane.sendall(frame(_run(pickle.load(incoming), models)))


def _run(jobs: list[Job], models: ModelCache) -> Report:
    tally = Tally()
    groups: dict[tuple[Path, Options, bool], list[int]] = defaultdict(list)
    for index, job in enumerate(jobs):
        groups[job.model, job.options, job.check_only].append(index)
    results: dict[int, Result] = {}
    for indices in groups.values():
        outcomes = _run_group([jobs[index] for index in indices], models, tally)
        results.update(zip(indices, outcomes, strict=True))
    return Report(
        [results[index] for index in range(len(jobs))], tally, models.loaded(), models.has_room()
    )


def _run_group(jobs: list[Job], models: ModelCache, tally: Tally) -> Sequence[Result]:
    try:
        return run_jobs(models.get, jobs, tally)
    except Exception as error:
        if len(jobs) > 1:  # one request's fault must not fail its batch mates
            return [_run_group([job], models, tally)[0] for job in jobs]
        if isinstance(error, UdserveError):
            return [type(error)(*error.args)]  # without its frames, which hold the whole job
        logger.exception("a job failed")
        return [WorkerError("an internal error occurred; see the server's log")]
