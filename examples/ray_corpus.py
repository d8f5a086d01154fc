"""Parses a Parquet corpus on Ray: `python ray_corpus.py MODEL TEXTS WORDS`.

TEXTS has the columns `id` and `text`. WORDS gets a row for each word.
"""

import sys

import ray

import udserve

if __name__ == "__main__":
    model, texts, words = sys.argv[1:]
    parse = udserve.BatchParser(udserve.load(model))
    corpus = ray.data.read_parquet(texts)
    # Ray sizes its tasks by bytes, and so would leave hours of parsing to a single core.
    corpus = corpus.repartition(4 * int(ray.cluster_resources()["CPU"]))
    corpus.map_batches(parse, batch_format="pyarrow", batch_size=1_000).write_parquet(words)
