import gc

from udserve import InputError
from udserve.formats.pieces import Document
from udserve.jobs import make_jobs
from udserve.options import Options
from udserve.runtime.catalogue import BUNDLED_MODEL
from udserve.runtime.devices import CPU
from udserve.runtime.model import Registry
from udserve.runtime.worker import _run


def test_a_batch_leaves_no_cycles_for_the_collector_that_rarely_runs():
    documents = Document(["Dogs bark."]), Document(["bad"], format="conllu")
    jobs = [job for each in documents for job in make_jobs(Options(BUNDLED_MODEL), [each])]
    registry = Registry(CPU, 10**9)
    good, bad = _run(jobs, registry).results
    assert b"\tdog\t" in good[0].payload
    assert isinstance(bad, InputError)
    gc.collect()
    _run(jobs, registry)
    assert gc.collect() == 0
