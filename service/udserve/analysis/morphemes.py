"""Cuts a word into morphemes where the network's lemma has one that the language lacks.

It is a hidden Markov model over the morphemes' tags, which leans towards the network's XPOS.
"""

from collections.abc import Iterator
from math import inf

from udserve.store.morphemes import EDGE, JOINT, Morphemes

_LONGEST = 16  # letters of a word
_UNKNOWN_LETTER = 62  # what each letter of an unlisted morpheme costs
_OTHER_TAGS = 20  # and each tag that the network did not name in that place
_OTHER_LEMMA = 15  # and not being the network's lemma
_BEAM = 20
_Paths = dict[tuple[str, str], tuple[int, str]]  # by last tag and the XPOS yet to come


class MorphemeCutter:
    def __init__(self, morphemes: Morphemes) -> None:
        self._known = morphemes
        self._longest_fusion = max(map(len, morphemes.fusions), default=0)

    def lemma(self, form: str, lemma: str, upos: str, xpos: str) -> str:
        parts, tags, costs = lemma.split(JOINT), xpos.split(JOINT), self._known.costs
        if len(parts) == len(tags) and all(
            tag in costs.get(part, ()) for part, tag in zip(parts, tags, strict=True)
        ):
            return lemma
        if len(form) > _LONGEST or not form.isalpha() or upos == "AUX":  # the validator lists those
            return lemma
        best = inf, lemma
        for spelt, extra in self._spellings(form):
            for cost, cut in self._cuts(spelt, extra, best[0], xpos + JOINT, tags):
                best = min(best, (cost + _OTHER_LEMMA * (cut != lemma), cut))
        return best[1]

    def _spellings(self, form: str) -> Iterator[tuple[str, int]]:
        """The form as it stands, and with any one fusion undone."""
        yield form, 0
        for start in range(len(form)):
            for end in range(start + 1, min(start + self._longest_fusion, len(form)) + 1):
                for apart, cost in self._known.fusions.get(form[start:end], {}).items():
                    yield form[:start] + apart + form[end:], cost

    def _cuts(
        self, spelt: str, extra: int, bound: float, expected: str, tags: list[str]
    ) -> Iterator[tuple[int, str]]:
        known = self._known
        unlisted = {tag: known.unknown[tag] for tag in tags if tag in known.unknown}
        paths: list[_Paths] = [{} for _ in range(len(spelt) + 2)]
        paths[0][EDGE, expected] = extra, ""
        for start, here in enumerate(paths[: len(spelt)]):
            if not here:
                continue
            most = min(min(here.values())[0] + _BEAM, bound)
            if not (live := [(*state, *path) for state, path in here.items() if path[0] <= most]):
                continue
            stop = (spelt + JOINT).index(JOINT, start)
            for end in range(start + 1, stop + 1):
                part, there = spelt[start:end], paths[end + (end == stop)]
                options = known.costs.get(part, {})
                if start == 0 or (not options and len(part) > 1):
                    letters = _UNKNOWN_LETTER * len(part)
                    options = {tag: cost + letters for tag, cost in unlisted.items()} | options
                for last, rest, cost, cut in live:
                    following = known.following[last]
                    for tag in options.keys() & following.keys():
                        _, found, later = (JOINT + rest).partition(JOINT + tag + JOINT)
                        skipped = rest.count(JOINT) - later.count(JOINT) - 1 if found else 1
                        total = cost + following[tag] + options[tag] + _OTHER_TAGS * skipped
                        state = tag, later if found else rest
                        if state not in there or total < there[state][0]:
                            there[state] = total, cut + JOINT + part
        for (last, rest), (cost, cut) in paths[-1].items():
            if (closing := known.following[last].get(EDGE)) is not None:
                yield cost + closing + _OTHER_TAGS * rest.count(JOINT), cut[1:]
