"""A spaCy pipeline whose tokenizer does all that udserve does."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import tee
from os import PathLike
from pathlib import Path
from typing import Any, Self

from udserve import library
from udserve.errors import InputError
from udserve.store.catalogue import DEFAULT_MODEL

try:
    import spacy
    from spacy.language import Language
    from spacy.tokens import Doc
except ImportError:
    raise InputError("udserve.spacy needs udserve's `spacy` extra") from None

from udserve.spacy.docs import DocMaker, noun_chunks

_TOKENIZER = "udserve.Tokenizer.v1"


def load(name: str = DEFAULT_MODEL, models: str | PathLike[str] | None = None) -> Language:
    parser = library.load(name, models)
    try:
        kind = spacy.util.get_lang_class(parser.language or "xx")
    except ImportError:
        kind = spacy.util.get_lang_class("xx")
    folder = models and str(Path(models).absolute())
    settings = {"@tokenizers": _TOKENIZER, "name": parser.name, "models": folder}
    nlp = kind.from_config({"nlp": {"lang": kind.lang, "tokenizer": settings}}, validate=False)
    nlp.meta["name"] = parser.name
    return nlp


def make_tokenizer(name: str, models: str | None) -> partial[Tokenizer]:
    return partial(Tokenizer, library.load(name, models))


spacy.registry.tokenizers.register(_TOKENIZER, func=make_tokenizer)


class Tokenizer:
    def __init__(self, parser: library.Parser, nlp: Language) -> None:
        self._parser, self.vocab, self._make = parser, nlp.vocab, DocMaker(nlp.vocab)
        nlp.vocab.get_noun_chunks = noun_chunks  # spaCy's own go by other labels than UD's
        nlp.pipe = partial(_pipe, nlp)

    def __call__(self, text: str) -> Doc:
        return self._make(text, self._parser(text))

    def pipe(self, texts: Iterable[str | Doc], batch_size: int = 0) -> Iterator[Doc]:
        """A `Doc` passes as it is."""
        items = ({"text": each if isinstance(each, str) else "", "meta": each} for each in texts)
        for _, given, _, sentences in self._parser.pipe(items):
            yield given if isinstance(given, Doc) else self._make(given, sentences)

    # The pipeline's configuration names the model, so there is nothing more to store.
    def to_bytes(self, **_: object) -> bytes:
        return b""

    def to_disk(self, path: Path, **_: object) -> None:
        path.touch()

    def from_bytes(self, *_: object, **__: object) -> Self:
        return self

    from_disk = from_bytes


def _pipe(
    nlp: Language, texts: Iterable[Any], *, as_tuples: bool = False, **options: Any
) -> Iterator[Any]:
    """spaCy would give a tokenizer one text at a time."""
    if as_tuples:
        pairs, again = tee(texts)
        docs = _pipe(nlp, (text for text, _ in pairs), **options)
        return zip(docs, (context for _, context in again), strict=True)
    if isinstance(nlp.tokenizer, Tokenizer) and options.get("n_process", 1) == 1:
        texts = nlp.tokenizer.pipe(texts)
    results: Iterator[Doc] = Language.pipe(nlp, texts, **options)
    return results
