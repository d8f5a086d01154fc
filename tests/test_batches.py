import inspect
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa
from pyarrow import parquet

import udserve
from samples import prose
from servers import free_port, udserve_command, wait_until

EXAMPLE = Path(__file__).parents[1] / "examples/ray_corpus.py"
ON_LOOPBACK = """
import ray, runpy, sys
small = {"num_cpus": 2, "object_store_memory": 10**8, "include_dashboard": False}
ray.init(_node_ip_address="127.0.0.1", **small)
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def test_spark_gives_record_batches_and_gets_them(english):
    texts = pa.table(
        {"n": pa.array([5, 6], pa.int32()), "body": ["Hi there", None], "id": [0.5, 1]}
    )
    parse = udserve.BatchParser(english, text="body", id="n", meta=["id"])
    assert inspect.getfullargspec(parse).args[-1] == "batch"
    words = pa.Table.from_batches(parse(iter(texts.to_batches())), parse.schema(texts.schema))
    assert words.select(["doc_id", "form", "meta_id"]).to_pydict() == {
        "doc_id": [5, 5],
        "form": ["Hi", "there"],
        "meta_id": [0.5, 0.5],
    }


def test_ray_gives_what_the_command_line_does_though_a_worker_is_killed(tmp_path):
    (texts := tmp_path / "texts").mkdir()
    for part in range(2):
        ids = range(part * 200, part * 200 + 200)
        table = pa.table({"id": ids, "text": [prose(seed, 8) for seed in ids]})
        parquet.write_table(table, texts / f"{part}.parquet")
    udserve_command("parse", texts, "--output", "parquet", "--out-dir", tmp_path / "expected")

    # Without this file, Ray asks the cloud providers' metadata servers where it is running.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    nowhere = f"http://127.0.0.1:{free_port()}"
    private = {
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "no_proxy": "127.0.0.1,localhost",
    }
    private |= {
        "http_proxy": nowhere,
        "https_proxy": nowhere,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    command = [sys.executable, "-c", ON_LOOPBACK, EXAMPLE, "en", texts, tmp_path / "words"]
    with subprocess.Popen(command, env=os.environ | private) as driver:

        def kill_a_parsing_worker():
            assert driver.poll() is None
            for child in psutil.Process(driver.pid).children(recursive=True):
                with suppress(psutil.Error):
                    if "MapBatches" in " ".join(child.cmdline()):
                        child.kill()
                        return True
            return False

        try:
            wait_until(kill_a_parsing_worker, 240)
            assert driver.wait(240) == 0
        finally:
            driver.terminate()
    order = [(name, "ascending") for name in ("doc_id", "sentence_id", "id")]
    found, expected = (
        parquet.read_table(tmp_path / name).sort_by(order) for name in ("words", "expected")
    )
    assert len(found) > 10_000 and found.to_pydict() == expected.to_pydict()
