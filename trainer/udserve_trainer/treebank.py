"""Reading treebanks, and checking them before any time is spent on training."""

import gzip
import lzma
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from udserve.analysis.mst import is_tree
from udserve.document import NO_HEAD, Sentence
from udserve.errors import InputError
from udserve.formats import conllu
from udserve.formats.lines import blocks

_MOST_PROBLEMS = 50


def read_text(path: Path) -> str:
    data = path.read_bytes()
    if path.suffix in (".xz", ".gz"):
        data = lzma.decompress(data) if path.suffix == ".xz" else gzip.decompress(data)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line}: not valid UTF-8") from None


def read_treebank(paths: Iterable[Path]) -> list[Sentence]:
    """All the sentences, or one error that lists all the problems."""
    sentences, problems = [], []
    for path in paths:
        for line, block in blocks(read_text(path), 1):
            try:
                (sentence,) = conllu.read("\n".join(block), line, check_heads=False)
            except InputError as error:
                problems.append(f"{path}: {error}")
                continue
            sentences.append(sentence)
            if faults := _tree_faults(sentence.heads):
                name = sentence.comment("sent_id") or "without an id"
                problems.append(f"{path}: line {line}: sentence {name}: {', '.join(faults)}")
    if len(problems) > _MOST_PROBLEMS:
        problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS} more"]
    if problems:
        raise InputError("\n".join(problems))
    return sentences


def _tree_faults(heads: list[int]) -> list[str]:
    size = len(heads)
    faults = [
        f"head {head} of word {word} is out of range"
        for word, head in enumerate(heads, 1)
        if head > size
    ]
    if heads.count(0) > 1:
        faults.append(f"{heads.count(0)} roots")
    # With every loose end tied to an added root, only a cycle can spoil the tree.
    tied = [0 if head == NO_HEAD or head > size else head for head in heads]
    if not is_tree(np.array([0, *tied])):
        faults.append("a cycle")
    return faults
