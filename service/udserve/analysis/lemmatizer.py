"""From a word, its UPOS and the network's ranking of the lemma rules to its lemma."""

from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from inspect import GEN_CREATED, getgeneratorstate
from itertools import compress, count, islice
from operator import not_

from udserve.analysis.choices import runners_up
from udserve.analysis.lemma_rules import is_literal, is_script, rule_function
from udserve.arrays import Floats, Ints
from udserve.sentence import UNKNOWN
from udserve.store.lexicon import Lexicon, Reading, key_of
from udserve.store.vocabularies import Labels
from udserve.text.normalization import nfc

INFLECTED = ("NOUN", "VERB", "ADJ", "AUX")
_OPEN_CLASSES = ("NOUN", "PROPN", "VERB", "ADJ")
_MARGIN = 8.0  # a rule whose logit is further below the best is never tried
_SCRIPT_MARGIN = 4.0  # scripts cut any letters, so an unlikely one often finds a word in a lexicon
_RULES_TRIED = 5  # of those that fit the form
_REMEMBERED, _LONGEST_REMEMBERED = 60_000, 40


class Lemmatizer:
    def __init__(
        self,
        labels: Labels,
        known: Mapping[str, Mapping[str, str]],
        lexicon: Lexicon | None,
        auxiliaries: Collection[str] = (),
    ) -> None:
        self._upos, self._lexicon = labels.upos, lexicon
        self._known = [known.get(upos, {}) for upos in labels.upos]
        self._rules = list(map(rule_function, labels.lemma_rules))
        # Such a rule makes a real word of any form, so a lexicon would pass it for unknown ones.
        self._literals = set(
            compress(count(), map(is_literal, labels.lemma_rules)) if lexicon else ()
        )
        has_scripts = any(map(is_script, labels.lemma_rules))
        self._margin = _SCRIPT_MARGIN if lexicon and has_scripts else _MARGIN
        self._auxiliaries = auxiliaries
        # By the best rule and the UPOS, and then by form.
        self._memo: dict[int, dict[str, str]] = defaultdict(dict)
        self._remembered = 0

    def lemmas(self, forms: Sequence[str], upos: Ints, best: Ints, scores: Floats) -> list[str]:
        """`best` is each word's best rule, and `scores` is [W, rules]."""
        if self._remembered > _REMEMBERED:
            self._memo, self._remembered = defaultdict(dict), 0
        classes = (best * len(self._upos) + upos).tolist()
        lemmas = list(map(dict.get, map(self._memo.__getitem__, classes), forms, strict=True))
        for word in compress(count(), map(not_, lemmas)):
            lemmas[word] = self._work_out(forms[word], classes[word], scores, word)
        return lemmas  # type: ignore[return-value]

    def _work_out(self, form: str, classes: int, scores: Floats, word: int) -> str:
        rule, tag = divmod(classes, len(self._upos))
        upos, others = self._upos[tag], self._runners_up(form, tag, rule, scores, word)
        if not (lemma := self._known[tag].get(form)):
            best = self._apply(rule, form, tag)
            if self._lexicon is None:
                lemma = best or next(others, form)
            else:
                lemma = corrected(self._lexicon, form, upos, best, others, self._auxiliaries)
                if upos == "VERB":
                    lemma = self._irregular(self._lexicon, form, lemma) or lemma
        lemma = nfc(lemma)
        # Only what the other rules had no say in, so that the memo changes no result.
        if getgeneratorstate(others) == GEN_CREATED and len(form) <= _LONGEST_REMEMBERED:
            self._memo[classes][form] = lemma
            self._remembered += 1
        return lemma

    def _irregular(self, lexicon: Lexicon, form: str, chosen: str) -> str | None:
        """The dictionary's verb, if no rule makes it: the network had no way to prefer that one."""
        verbs = [each for each in lexicon.readings(form) if each.fits("VERB")]
        if not verbs or verbs[0].sure or (lemma := verbs[0].lemma) == chosen:
            return None
        return None if any(rule(form) == lemma for rule in self._rules) else lemma

    def _apply(self, rule: int, form: str, tag: int) -> str:
        """Empty if the rule does not fit."""
        is_barred = rule in self._literals and self._upos[tag] in _OPEN_CLASSES
        return "" if is_barred else self._rules[rule](form)

    def _runners_up(
        self, form: str, tag: int, best: int, scores: Floats, word: int
    ) -> Generator[str]:
        for rule in runners_up(scores[word], best, self._margin).tolist():
            if lemma := self._apply(rule, form, tag):
                yield lemma


def corrected(
    lexicon: Lexicon,
    form: str,
    upos: str,
    best: str,
    alternatives: Iterable[str] = (),
    auxiliaries: Collection[str] = (),
) -> str:
    """The lemma to give in place of a network's `best`."""
    others = iter(alternatives)
    inflected = upos in INFLECTED
    if best == UNKNOWN or not form[0].isalpha() or not (inflected or upos in lexicon.sure_tags):
        return best or next(others, form)
    readings = lexicon.readings(form)
    fitting = [each for each in readings if each.fits(upos) and (inflected or each.sure)]
    if len(fitting) == 1 and fitting[0].lemma == best and upos != "AUX":  # by far the commonest
        return best
    if upos == "AUX":
        fitting = [each for each in readings if each.lemma in auxiliaries] or fitting
    if fitting:
        return _among(lexicon, fitting, upos, best, others)
    if not inflected:
        return best or next(others, form)
    # The lexicon lacks the form, or has it as another part of speech. A real word will do.
    if best and (best in lexicon if readings else lexicon.is_lemma(best, upos)):
        return best
    tried = [best] * bool(best) + list(islice(others, _RULES_TRIED))
    real = (lemma for lemma in tried if lexicon.is_lemma(lemma, upos))
    return next(real, readings[0].lemma if readings else next(iter(tried), form))


def _among(
    lexicon: Lexicon, readings: list[Reading], upos: str, best: str, others: Iterator[str]
) -> str:
    listed = {key_of(each.lemma, lexicon.turkic): each.lemma for each in reversed(readings)}
    if lemma := listed.get(key_of(best, lexicon.turkic)):
        return best if best.lower() == lemma.lower() else lemma  # the network knows the casing
    # A dictionary with one lemma for each form has left the form's homographs out.
    if not readings[0].sure and upos != "AUX" and best and lexicon.is_lemma(best, upos):
        return best
    ranked = (listed.get(key_of(each, lexicon.turkic)) for each in others)
    return next(filter(None, ranked if len(listed) > 1 else ()), readings[0].lemma)
