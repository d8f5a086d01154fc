"""How a treebank attaches pronouns to verbs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from udserve.sentence import Sentence
from udserve.store.clitics import HOST_ENDING, Clitics
from udserve.store.lexicon import Lexicon
from udserve_trainer.data.units import units

_FEWEST = 10  # examples of a way of writing, for it to be the language's
_FEWEST_OF_AN_ENDING = 3
_INFLECTED_SHARE = 0.2  # of the verbs; a dictionary lists fewer with any one clitic
_LONGEST_PRONOUN = 5  # letters
_VERBS = ("VERB", "AUX")


def learn_clitics(
    gold: Sequence[Sentence], helping: Sequence[Sentence], lexicon: Lexicon
) -> Clitics | None:
    """The helpers add pronouns, but have no say in how those are written."""
    tokens = [token for sentence in gold for token in _verbs_with_pronouns(sentence)]
    joined = _joined(gold)
    inner = [word for form, words in tokens if form == "-".join(words) for word in words[1:]]
    outer = [form for sentence in gold for form in _hyphenated_tokens(sentence)]
    joined = joined if len(joined) >= _FEWEST else []
    hyphenated = inner + outer if len(inner + outer) >= _FEWEST else []
    if not (joined or hyphenated):
        return None
    # A small treebank has few questions and commands, so most pronouns never follow a verb in it.
    pronouns = {
        form.lower()
        for sentence in (*gold, *helping)
        for form, upos, feats in zip(sentence.forms, sentence.upos, sentence.feats, strict=True)
        if upos == "PRON" and "Person=" in feats and len(form) <= _LONGEST_PRONOUN
    }
    clitics = {word for words in joined for word in words[1:]}
    if joined:
        joined += (more := _joined(helping))
        known = {form for sentence in gold for form in sentence.forms}
        clitics |= known.intersection(word for words in more for word in words[1:])
    hosts = _sure_endings(joined, clitics, [*gold, *helping])
    return Clitics(
        joined=sorted(clitics),
        hosts=hosts,
        hyphenated=sorted({*hyphenated, *filter(str.isalpha, pronouns)}) if hyphenated else [],
        are_tokens=len(outer) > len(inner),
        sure=sorted(clitics - _inflections(clitics, hosts, lexicon)),
    )


def _joined(sentences: Sequence[Sentence]) -> list[list[str]]:
    tokens = (token for sentence in sentences for token in _verbs_with_pronouns(sentence))
    return [words for form, words in tokens if form == "".join(words) and form.isalpha()]


def _verbs_with_pronouns(sentence: Sentence) -> Iterator[tuple[str, list[str]]]:
    for token in sentence.multiwords:
        span = slice(token.first - 1, token.last)
        host, *others = sentence.upos[span]
        if host in _VERBS and set(others) == {"PRON"}:
            yield token.form.lower(), [form.lower() for form in sentence.forms[span]]


def _hyphenated_tokens(sentence: Sentence) -> Iterator[str]:
    for host, unit in pairwise(units(sentence)):
        is_attached = host.upos in _VERBS and not host.space_after and unit.upos == "PRON"
        if is_attached and unit.text.startswith("-"):
            yield unit.text[1:].lower()


def _sure_endings(
    joined: list[list[str]], clitics: set[str], sentences: Sequence[Sentence]
) -> list[str]:
    """Those after which a verb's last letters are a clitic far more often than not."""
    split = Counter(words[0][-HOST_ENDING:] for words in joined)
    verbs = (word.form.lower() for each in sentences for word in each.words if word.upos in _VERBS)
    whole = Counter(
        verb.removesuffix(clitic)[-HOST_ENDING:]
        for verb in verbs
        for clitic in clitics
        if verb.endswith(clitic)
    )
    return sorted(
        ending
        for ending, count in split.items()
        if count >= _FEWEST_OF_AN_ENDING + 5 * whole[ending]
    )


def _inflections(clitics: set[str], hosts: list[str], lexicon: Lexicon) -> set[str]:
    """Those that many verbs have as an ending, after another of their forms: `dejas|te`."""
    if not clitics:
        return set()
    forms = {
        (form, each.lemma) for form, own in lexicon.items() for each in own if each.fits("VERB")
    }
    having: dict[str, set[str]] = {clitic: set() for clitic in clitics}
    endings = tuple(clitics)
    for form, lemma in forms:
        for clitic in clitics if form.endswith(endings) else ():
            host = form.removesuffix(clitic)
            if host != form and host[-HOST_ENDING:] not in hosts and (host, lemma) in forms:
                having[clitic].add(lemma)
    most = _INFLECTED_SHARE * len({lemma for _, lemma in forms})
    return {clitic for clitic, lemmas in having.items() if len(lemmas) > most}
