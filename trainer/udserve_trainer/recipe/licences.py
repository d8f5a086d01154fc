"""A model credits all that fed it, and is no freer than any of that."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from udserve.errors import InputError
from udserve.store.manifest import Manifest, Source, is_non_commercial
from udserve_trainer.recipe.model import Recipe

NON_COMMERCIAL, SHARE_ALIKE = "no commercial use", "share-alike"
# These ask that a derived work carry the very same licence, and its text.
_COPYLEFT = {"GPL": re.compile(r"\bGPL(?!-LR)"), "LGPL-LR": re.compile(r"\bLGPL-?LR\b")}
_SHARE_ALIKE = re.compile(r"\bSA\b|share-?alike|\bODbL|GPL", re.IGNORECASE)


def terms_of(licence: str | None) -> set[str]:
    """What it asks for besides credit."""
    patterns = _COPYLEFT | {SHARE_ALIKE: _SHARE_ALIKE}
    terms = {term for term, pattern in patterns.items() if pattern.search(licence or "")}
    return terms | {NON_COMMERCIAL} if is_non_commercial(licence) else terms


def collect_sources(recipe: Recipe, ancestors: Iterable[tuple[str, Manifest]]) -> list[Source]:
    """The recipe's sources, then those of the models that it starts from or learns from."""
    texts = recipe.distillation.text if recipe.distillation else []
    own = *recipe.sources, *recipe.lexicon, *recipe.word_lists, *recipe.abbreviations, *texts
    sources = [*dict.fromkeys(Source(s.name, s.licence, s.credit, s.url) for s in own)]
    licences = {source.name: source.licence for source in sources}
    for name, manifest in ancestors:
        licences |= {source.name: source.licence for source in manifest.sources}
        licences[name] = manifest.licence or ""
        listed = {source.url or source.name for source in sources}
        sources += [each for each in manifest.sources if (each.url or each.name) not in listed]
    for name, licence in licences.items() if recipe.licence else ():
        if missing := terms_of(licence) - terms_of(recipe.licence):
            raise InputError(
                f"{name} ({licence}) cannot feed a model under {recipe.licence}, "
                f"which lacks its terms: {', '.join(sorted(missing))}"
            )
    return sources


def write_licence_texts(folder: Path, licences: Iterable[str | None]) -> None:
    for term in _COPYLEFT.keys() & set().union(*map(terms_of, licences)):
        text = Path(__file__).parent / f"licence_texts/{term}.txt"
        shutil.copyfile(text, folder / f"LICENSE-{term}.txt")
