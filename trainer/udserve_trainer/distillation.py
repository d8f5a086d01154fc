"""Plain text, labelled by a teacher model, as training data."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from udserve.bulk import write_documents
from udserve.characters import UNSPACED, describe
from udserve.document import Sentence
from udserve.formats import conllu
from udserve.formats.pieces import Document, chunks_of, cut
from udserve.options import Options, TokenizerOptions
from udserve.runtime.catalogue import Entry
from udserve.runtime.devices import choose_devices
from udserve_trainer.progress import console, progress_bar
from udserve_trainer.recipe import Text
from udserve_trainer.text_files import read_text
from udserve_trainer.treebank import compact

_LONGEST_SENTENCE = 100  # longer ones are mostly lists and tables, and slow to train on
_CHARACTERS_A_WORD = 1.6  # in scripts without spaces
_SHOUTED = 0.01  # treebanks have too little text in capitals to learn it from


def label_texts(teacher: Entry, texts: list[Text], data: Path, cache: Path) -> list[Sentence]:
    """Each text is labelled once, and kept in the cache as CoNLL-U."""
    cache.mkdir(parents=True, exist_ok=True)
    sentences: list[Sentence] = []
    with progress_bar() as progress:
        for text in progress.track(texts, description="labelling"):
            path = _labelled(
                teacher, sample_paragraphs(read_text(data / text.path), text.words), cache
            )
            sentences += _read_compactly(path)
            console.log(f"{text.path}: labelled by {teacher.name}")
    random = np.random.default_rng(0)
    for index in (random.random(len(sentences)) < _SHOUTED).nonzero()[0]:
        _shout(sentences[index])
    return sentences


def sample_paragraphs(text: str, words: int | None) -> str:
    """Paragraphs from all over a text that has one a line."""
    paragraphs = list(dict.fromkeys(text.splitlines()))
    unspaced = (describe(text).kinds == UNSPACED).sum() / _CHARACTERS_A_WORD if words else 0
    share = words / (len(text.split()) + unspaced) if words and text.strip() else 1.0
    kept = np.random.default_rng(0).random(len(paragraphs)) < share
    return "\n\n".join(paragraph for paragraph, keep in zip(paragraphs, kept, strict=True) if keep)


def _labelled(teacher: Entry, text: str, cache: Path) -> Path:
    identity = f"{teacher.manifest and sorted(teacher.manifest.checksums.items())} {text}"
    path = cache / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.conllu"
    if not path.exists():
        with (partial := path.with_suffix(".partial")).open("wb") as file:
            documents = [Document(chunks_of(text))]
            write_documents(Options(teacher.folder), documents, file.write, choose_devices("auto"))
        partial.replace(path)
    return path


def _read_compactly(path: Path) -> Iterator[Sentence]:
    for piece in cut([Document(chunks_of(read_text(path)), format="conllu")], TokenizerOptions()):
        for sentence in conllu.read(piece.text):
            if len(sentence) <= _LONGEST_SENTENCE:
                yield compact(sentence)


def _shout(sentence: Sentence) -> None:
    sentence.forms = [form.upper() for form in sentence.forms]
    sentence.multiwords = [token._replace(form=token.form.upper()) for token in sentence.multiwords]
