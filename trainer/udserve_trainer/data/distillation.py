"""Plain text, labelled by a teacher model, as training data."""

import functools
import hashlib
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import compress, cycle, groupby
from math import ceil, inf
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from udserve.analysis.lemmatizer import corrected
from udserve.arrays import bounds_of
from udserve.errors import InputError
from udserve.pipeline.device_choice import choose_devices
from udserve.sentence import Sentence
from udserve.store.catalogue import Entry
from udserve.store.lexicon import Lexicon
from udserve.store.manifest import ADAPTERS
from udserve.store.vocabularies import Labels, Vocabularies
from udserve.text.characters import UNSPACED, describe
from udserve_trainer.data.corpus import sample
from udserve_trainer.data.labelling import Shortlists, label, read_labelled
from udserve_trainer.data.treebank import compact
from udserve_trainer.progress import console, progress_bar, time_left
from udserve_trainer.recipe.model import Distillation
from udserve_trainer.text_files import read_text

_PART_SIZE = 1_000_000  # characters; two minutes of a large model on one core
_CHARACTERS_A_WORD = 1.6  # in scripts without spaces


class Distilled(NamedTuple):
    sentences: list[Sentence]
    shortlists: Shortlists
    labels: Labels  # the teacher's, which the shortlists count in


def read_distilled(
    teacher: Entry,
    parts: list[Path],
    is_allowed: Callable[[Sentence], bool],
    lexicon: Lexicon | None,
) -> Distilled:
    """The lexicon corrects the teacher's lemmas."""
    correct = functools.cache(functools.partial(corrected, lexicon)) if lexicon else None
    kept, shortlists = [], []
    for sentences, own in map(read_labelled, parts):
        allowed = list(map(is_allowed, sentences))
        words = np.array(allowed, np.bool_).repeat(list(map(len, sentences)))
        shortlists.append(Shortlists._make(column[words] for column in own))
        for sentence in compress(sentences, allowed):
            if correct:
                sentence.lemmas = list(
                    map(correct, sentence.forms, sentence.upos, sentence.lemmas, strict=True)
                )
            kept.append(compact(sentence))
    return Distilled(kept, Shortlists.joined(shortlists), Vocabularies.read(teacher.folder).labels)


def label_texts(teacher: Entry, recipe: Distillation, data: Path, cache: Path) -> list[Path]:
    """Labelled parts are kept in the cache, so an interrupted run loses at most one a core."""
    cache.mkdir(parents=True, exist_ok=True)
    texts = [read_text(data / text.path) for text in recipe.text]
    wanted = [text.words for text in recipe.text]
    if recipe.words:
        sizes = [min(_words(text), most or inf) for text, most in zip(texts, wanted, strict=True)]
        share = _equal_share(sizes, recipe.words)
        wanted = [min(most or share, share) for most in wanted]
    parts = {
        cache / _name(teacher, part): part
        for paragraphs in map(sample_paragraphs, texts, wanted, strict=True)
        for part in _parts(paragraphs)
    }
    if not parts:
        raise InputError("there is no text to distil over")
    if missing := {path: part for path, part in parts.items() if not path.exists()}:
        with progress_bar() as progress:
            task = progress.add_task("labelling", total=sum(map(len, missing.values())))
            for number, part in enumerate(_label_all(teacher, missing), 1):
                progress.advance(task, len(part))
                done = f"{number}/{len(missing)}{time_left(progress)}"
                console.print(f"{teacher.name} labelled part {done}")
    return list(parts)


def sample_paragraphs(text: str, words: int | None) -> list[str]:
    """Paragraphs from all over a text that has one a line."""
    paragraphs = list(dict.fromkeys(text.splitlines()))
    share = words / _words(text) if words and text.strip() else 1.0
    return [paragraph for paragraph in sample(paragraphs, share) if paragraph.strip()]


def _words(text: str) -> float:
    return len(text.split()) + float((describe(text).kinds == UNSPACED).sum()) / _CHARACTERS_A_WORD


def _equal_share(sizes: list[float], total: float) -> int:
    """The size to cut the longest down to, so that all add up to at most the total."""
    for left, size in zip(range(len(sizes), 0, -1), sorted(sizes), strict=True):
        if size * left >= total:
            return max(int(total / left), 1)
        total -= size
    return ceil(max(sizes))


def _parts(paragraphs: list[str]) -> list[str]:
    starts = bounds_of(map(len, paragraphs)) // _PART_SIZE
    parts = groupby(zip(starts.tolist(), paragraphs, strict=False), itemgetter(0))
    return ["\n\n".join(paragraph for _, paragraph in part) for _, part in parts]


def _name(teacher: Entry, text: str) -> str:
    files = sorted(teacher.manifest.checksums.items()) if teacher.manifest else []
    weights = [digest for name, digest in files if name.endswith((ADAPTERS, ".weights"))]
    return f"{hashlib.sha256(f'{weights} {text}'.encode()).hexdigest()[:16]}.npz"


def _label_all(teacher: Entry, parts: dict[Path, str]) -> Iterator[str]:
    """Yields each part once it is written."""
    devices = choose_devices("auto")[: len(parts)]
    if len(devices) == 1:
        for path, part in parts.items():
            label(teacher.folder, devices[0], part, path)
            yield part
        return
    pool = ProcessPoolExecutor(len(devices), multiprocessing.get_context("spawn"))
    try:
        tasks = [
            pool.submit(label, teacher.folder, device, part, path)
            for device, (path, part) in zip(cycle(devices), parts.items())
        ]
        for task, part in zip(tasks, parts.values(), strict=True):
            task.result()
            yield part
    finally:
        pool.shutdown(cancel_futures=True)
