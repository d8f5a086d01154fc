"""Times examples/ray_corpus.py on a local Ray cluster, beside the command line."""

import argparse
import os
import runpy
import subprocess
import sys
import tempfile
import time
from itertools import batched
from pathlib import Path

import pyarrow as pa
from pyarrow import dataset, parquet

from clients import UDSERVE
from corpus import shuffled_paragraphs

EXAMPLE = Path(__file__).parents[1] / "examples/ray_corpus.py"
_FILES, _ROWS = 8, 5_000


def on_ray(texts: Path, words: Path, cores: int) -> float:
    """Without the cluster's own start."""
    # Without this file, Ray asks the cloud providers' metadata servers where it is running.
    (words.parent / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ |= {"HOME": str(words.parent), "RAY_USAGE_STATS_ENABLED": "0"}
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # it then keeps to the loopback address
    import ray

    ray.init(num_cpus=cores, include_dashboard=False, _node_ip_address="127.0.0.1")
    sys.argv, started = [EXAMPLE.name, "en", str(texts), str(words)], time.perf_counter()
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    return time.perf_counter() - started


def on_command_line(texts: Path, words: Path, cores: int) -> float:
    started, flags = time.perf_counter(), ["--output=parquet", f"--workers={cores}"]
    subprocess.run([UDSERVE, "parse", texts, "--out-dir", words, *flags], check=True)
    return time.perf_counter() - started


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    paragraphs = shuffled_paragraphs(options.parse_args().data)[: _FILES * _ROWS]
    cores, rows = len(os.sched_getaffinity(0)), []
    with tempfile.TemporaryDirectory() as scratch:
        (texts := Path(scratch, "texts")).mkdir()
        for part in batched(enumerate(paragraphs), _ROWS, strict=False):
            table = pa.table(list(zip(*part, strict=True)), names=["id", "text"])
            parquet.write_table(table, texts / f"{part[0][0]}.parquet")
        for name, timed in (("Command line", on_command_line), ("Ray Data", on_ray)):
            seconds = cores * timed(texts, words := Path(scratch, timed.__name__), cores)
            count = dataset.dataset(words).count_rows()
            rate = count / seconds
            rows.append(
                f"| {name} | {count:,} | {round(rate, -2):,.0f} | {1e9 / rate / 3600:.1f} |"
            )
    print("| Parquet to Parquet | Words | Words/s a core | Core-hours for a billion words |")
    print("|---|--:|--:|--:|", *rows, sep="\n")


if __name__ == "__main__":
    main()
