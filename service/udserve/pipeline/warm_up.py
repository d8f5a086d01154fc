"""Compiles what is slow to compile, so that a first request does not have to wait for that."""

import numpy as np

from udserve.analysis.arcs import DISTANCE_CLASSES, choose_heads
from udserve.analysis.choices import best_classes, runners_up
from udserve.analysis.constraints import constraints_of
from udserve.analysis.mending import ROLES, mend
from udserve.arrays import bounds_of
from udserve.inference.batching import grid_feed
from udserve.inference.features import FeatureHasher
from udserve.segmentation.addresses import find_addresses
from udserve.segmentation.layout import Layout
from udserve.store.grammar import Grammar
from udserve.store.vocabularies import Labels, Stride


def compile_kernels() -> None:
    Layout("a", FeatureHasher(["a"], 1), 1, Stride())
    list(find_addresses("@a", np.array([-1, 2])))
    grid_feed(np.ones(1, np.int64))
    queries, keys = np.zeros((1, 1 + DISTANCE_CLASSES), np.float32), np.zeros((1, 1), np.float32)
    logits, bounds = keys, bounds_of([1])
    choose_heads(queries, keys, bounds)
    runners_up(logits[0], 0, 0.0)
    rules = constraints_of(Labels._make([["X"]] * 5), Grammar())
    chosen, pinned = best_classes(logits, bounds, ROLES + 1), np.zeros(1, np.bool_)
    mend(rules, chosen, logits, logits, queries, keys, bounds, pinned, True)
