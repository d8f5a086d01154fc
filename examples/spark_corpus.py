"""Parses a Parquet corpus on Spark: `spark-submit spark_corpus.py MODEL TEXTS WORDS`.

TEXTS has the columns `id` and `text`. WORDS gets a row for each word.
"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

import udserve

if __name__ == "__main__":
    model, texts, words = sys.argv[1:]
    parse = udserve.BatchParser(udserve.load(model))
    corpus = SparkSession.builder.getOrCreate().read.parquet(texts)
    schema = from_arrow_schema(parse.schema(to_arrow_schema(corpus.schema)))
    corpus.mapInArrow(parse, schema).write.parquet(words)
