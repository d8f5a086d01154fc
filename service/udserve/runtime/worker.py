"""A worker process: jobs in, fragments of output out."""

import logging
import pickle
import socket
import threading
import traceback
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from udserve.errors import UdserveError, WorkerError
from udserve.jobs import Job
from udserve.options import Options
from udserve.pipeline import run_jobs
from udserve.runtime.devices import Device
from udserve.runtime.messages import HEADER_SIZE, Result, frame
from udserve.runtime.model import Registry

logger = logging.getLogger("udserve")


def work(lanes: Sequence[socket.socket], device: Device, memory_budget: int) -> None:
    """Serve each lane on a thread of its own, until the front process closes it."""
    registry = Registry(device, memory_budget)
    threads = [threading.Thread(target=_serve_lane, args=(lane, registry)) for lane in lanes]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _serve_lane(lane: socket.socket, registry: Registry) -> None:
    with suppress(EOFError, ConnectionError), lane, lane.makefile("rb") as incoming:
        while len(incoming.read(HEADER_SIZE)) == HEADER_SIZE:
            lane.sendall(frame(_run(pickle.load(incoming), registry)))


def _run(jobs: list[Job], registry: Registry) -> list[Result]:
    groups: dict[Options, list[int]] = defaultdict(list)
    for index, job in enumerate(jobs):
        groups[job.options].append(index)
    results: dict[int, Result] = {}
    for options, indices in groups.items():
        outcome = _run_group([jobs[index] for index in indices], options, registry)
        results.update(zip(indices, outcome, strict=True))
    return [results[index] for index in range(len(jobs))]


def _run_group(jobs: list[Job], options: Options, registry: Registry) -> Sequence[Result]:
    try:
        return run_jobs(registry.get(options.model), jobs)
    except Exception as error:
        if len(jobs) > 1:  # one request's fault must not fail its batch mates
            return [_run_group([job], options, registry)[0] for job in jobs]
        if isinstance(error, UdserveError):
            return [error]
        logger.error("%s in a worker\n%s", type(error).__name__, stack_of(error))
        return [WorkerError("an internal error occurred; see the server's log")]


def stack_of(error: Exception) -> str:
    """Without the exception's message, which may quote a user's text."""
    return "".join(traceback.format_tb(error.__traceback__))
