import asyncio
from pathlib import Path

from udserve.formats.pieces import Piece
from udserve.pipeline.jobs import Job
from udserve.workers.job_queue import Holdings, JobQueue


def job(model):
    return Job(Path(model), None, [Piece()], 100)


def run(scenario):
    return asyncio.run(asyncio.wait_for(scenario(), 60))


def test_waiting_jobs_are_shared_out_among_the_workers():
    async def batch_sizes():
        queue = JobQueue(workers := [Holdings() for _ in range(4)])
        for _ in range(32):
            queue.put(job("a"), 0)
        return [len(await queue.take(worker)) for worker in workers]

    assert run(batch_sizes) == [8] * 4


def test_full_workers_get_the_jobs_of_their_own_models():
    async def models_taken():
        queue = JobQueue(workers := [Holdings({name}, has_room=False) for name in "ab"])
        takers = [asyncio.create_task(queue.take(worker)) for worker in workers]
        await asyncio.sleep(0)
        for model in "abba":
            queue.put(job(model), 60)
        return [{ticket.model for ticket in await taker} for taker in takers]

    assert run(models_taken) == [{"a"}, {"b"}]


def test_a_job_does_not_wait_for_ever_for_a_busy_holder():
    async def model_taken():
        queue = JobQueue(workers := [Holdings({name}, has_room=False) for name in "ab"])
        taker = asyncio.create_task(queue.take(workers[1]))
        await asyncio.sleep(0)
        queue.put(job("a"), 0)
        return (await taker)[0].model

    assert run(model_taken) == "a"
