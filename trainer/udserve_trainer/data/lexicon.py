"""A model's lexicon: a dictionary, brought into line with the treebank."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from udserve.analysis.lemmatizer import INFLECTED, corrected
from udserve.sentence import Sentence
from udserve.store.lexicon import Lexicon, Reading, key_of
from udserve.text.aids import plain
from udserve.text.normalization import nfc
from udserve_trainer.data.dictionaries import Entry
from udserve_trainer.data.lemma_tags import guess_tags
from udserve_trainer.data.lemmas import KnownLemmas, is_turkic, lemmatized

_LONGEST = 48  # letters
_MOST_SLIPS = 2  # times; a lemma that the treebanks give more often is their convention
_Tags = dict[str, frozenset[str]]  # by lemma


def build_lexicon(entries: Iterable[Entry], treebanks: Sequence[Sequence[Sentence]]) -> Lexicon:
    """Where several treebanks know a form with one UPOS, the first has the say."""
    sentences = [sentence for treebank in treebanks for sentence in treebank]
    turkic = is_turkic(sentences)
    seen: dict[str, set[str]] = defaultdict(set)
    for upos, _, lemma in lemmatized(sentences):
        seen[lemma].add(upos)
    listed, tagged = _read(entries, seen, turkic)
    counts = Counter(lemma for _, _, lemma in lemmatized(sentences))

    def is_slip(key: str, upos: str, lemma: str) -> bool:
        """Many treebanks were lemmatized by a program, which made up words."""
        as_listed = listed.get(key_of(lemma, turkic), {})
        # Treebanks differ on which forms of a noun or an adjective are lemmas of their own.
        is_real = lemma in as_listed if upos == "VERB" else bool(as_listed)
        has_other = any(upos in tags for tags in listed.get(key, {}).values())
        return upos in INFLECTED and counts[lemma] <= _MOST_SLIPS and has_other and not is_real

    attested: dict[str, dict[str, list[str]]] = defaultdict(dict)  # lemmas by key and UPOS
    for treebank in reversed(treebanks):
        own = defaultdict(list)
        for (upos, form, lemma), _ in Counter(lemmatized(treebank)).most_common():
            key = key_of(plain(form), turkic)
            if _is_word(key) and upos != "PROPN" and not is_slip(key, upos, lemma):
                own[key, upos].append(lemma)
        for (key, upos), lemmas in own.items():
            attested[key][upos] = list(dict.fromkeys(lemmas))

    if not tagged:
        _follow_participles(listed, attested, turkic)

    readings = {}
    for key in listed.keys() | attested.keys():
        by_upos = attested.get(key, {})
        readings[key] = [
            *(
                Reading(each, f" {upos} ", True)
                for upos in sorted(by_upos)
                for each in by_upos[upos]
            ),
            *(
                Reading(lemma, _spelt(rest), tagged)
                for lemma, tags in listed.get(key, {}).items()
                if (rest := tags.difference(by_upos))
            ),
        ]
    return Lexicon.of(readings, turkic)


def extend_lexicon(old: Lexicon, new: Lexicon) -> Lexicon:
    """A sure reading of the new one takes the place of the old ones with its UPOS."""
    readings = dict(old.items())
    for key, own in new.items():
        key = key_of(key, old.turkic)
        decided = {tag for each in own if each.sure for tag in each.tags.split()}
        kept = [
            each._replace(tags=_spelt(rest))
            for each in readings.get(key, ())
            if (rest := frozenset(each.tags.split()) - decided)
        ]
        readings[key] = own + kept
    return Lexicon.of(readings, old.turkic)


def confirmed(known: KnownLemmas, lexicon: Lexicon) -> KnownLemmas:
    return {
        upos: {
            form: lemma
            for form, lemma in own.items()
            if corrected(lexicon, form, upos, lemma) == lemma
        }
        for upos, own in known.items()
    }


def _read(
    entries: Iterable[Entry], seen: dict[str, set[str]], turkic: bool
) -> tuple[dict[str, _Tags], bool]:
    """Each key's lemmas with their tags, and whether the dictionary gave those."""
    # The treebank decides between spellings that a lookup does not tell apart.
    keeps_yo = any("ё" in lemma for lemma in seen if not lemma.istitle())
    listed: dict[str, _Tags] = defaultdict(dict)
    paradigms = defaultdict(list)
    for form, lemma, upos in entries:
        form, lemma = plain(nfc(form)), plain(nfc(lemma))
        if not (_is_word(form) and _is_word(lemma)):
            continue
        lemma = lemma if keeps_yo else lemma.replace("ё", "е")
        for key in {key_of(form, turkic), key_of(lemma, turkic)}:
            if lemma not in listed[key] and not upos:
                paradigms[lemma].append(key)
            listed[key][lemma] = _with(listed[key].get(lemma, frozenset()), upos)
    for lemma, tags in guess_tags(paradigms, seen).items():
        guessed = frozenset(tags)
        for key in paradigms[lemma]:
            listed[key][lemma] |= guessed
    return listed, not paradigms


def _follow_participles(
    listed: dict[str, _Tags], attested: dict[str, dict[str, list[str]]], turkic: bool
) -> None:
    """A dictionary may stop halfway: `vettem` at `vett`, which the treebank takes on to `vesz`."""
    verbs = {key: own["VERB"] for key, own in attested.items() if "VERB" in own}
    for key, lemmas in listed.items():
        if not any("VERB" in tags for tags in lemmas.values()):
            for lemma in lemmas:
                if further := verbs.get(key_of(lemma, turkic)):
                    attested[key].setdefault("VERB", further)


def _is_word(form: str) -> bool:
    return 0 < len(form) <= _LONGEST and form[0].isalpha() and not any(map(str.isdigit, form))


@cache
def _with(tags: frozenset[str], upos: str) -> frozenset[str]:
    return tags | {upos} if upos else tags


@cache
def _spelt(tags: frozenset[str]) -> str:
    return f" {' '.join(sorted(tags))} "
