"""Which language a document is in."""

import re
from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import Any

from udserve.formats.pieces import Piece

_SAMPLES, _SAMPLE = 4, 250  # characters
_FORM = re.compile(r"^\d+\t([^\t\n]*)", re.MULTILINE)
_ADDRESS = re.compile(r"(?:https?://|www\.|@)\S+")
_LETTER = re.compile(r"[^\W\d_]")
_NO_LANGUAGE = "zxx"
# A few words fit several languages, and then one that has a model is the likelier.
_ODDS_OF_INSTALLED = 3


def detect(piece: Piece, is_installed: Callable[[str], bool]) -> str | None:
    """Its ISO 639 code, or None for a text without words."""
    text = " ".join(chain(*piece.word_lists)) or piece.text
    if piece.format.startswith("conllu"):
        text = " ".join(_FORM.findall(text))
    if len(text) > _SAMPLES * _SAMPLE:  # a page may well open with a menu in another language
        starts = range(0, len(text) - _SAMPLE + 1, len(text) // _SAMPLES)
        text = " ".join(text[start : start + _SAMPLE] for start in starts)
    if not _LETTER.search(text := _ADDRESS.sub(" ", text)):
        return None
    best: str = _identifier().classify(text)[0]
    if not is_installed(best):
        ranked = _identifier().rank(text)
        least = ranked[0][1] / _ODDS_OF_INSTALLED
        best = next((code for code, share in ranked if share > least and is_installed(code)), best)
    return None if best == _NO_LANGUAGE else best


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
