import gc

from udserve import ModelError
from udserve.formats.documents import Document
from udserve.inference.devices import CPU
from udserve.options import Options
from udserve.pipeline.jobs import make_jobs
from udserve.store.catalogue import BUNDLED_MODEL
from udserve.workers.model_cache import ModelCache
from udserve.workers.worker import _run


def test_a_batch_leaves_no_cycles_for_the_collector_that_rarely_runs():
    documents = [Document(["Dogs bark."])]
    jobs = [next(make_jobs(BUNDLED_MODEL, Options(each), documents)) for each in ("text", "conllu")]
    jobs.append(jobs[0]._replace(model=BUNDLED_MODEL / "missing"))
    models = ModelCache(CPU, 10**9)
    good, bad, failed = _run(jobs, models).results
    assert b"\tdog\t" in good[0].payload
    assert str(bad[0].fault).startswith("line 1")
    assert isinstance(failed, ModelError)
    gc.collect()
    _run(jobs, models)
    assert gc.collect() == 0
