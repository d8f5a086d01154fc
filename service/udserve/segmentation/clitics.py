"""A clitic is split from a verb that the lexicon knows, and from nothing else."""

import re
from functools import lru_cache
from itertools import accumulate

from udserve.arrays import Floats, Ints
from udserve.segmentation.layout import ENDS_TOKEN, ENDS_WORD, EXPANDS
from udserve.store.clitics import HOST_ENDING, Clitics
from udserve.store.lexicon import Lexicon

_SHORTEST_HOST = 4  # letters, of one with joined clitics; shorter ones match names by chance
_MOST_JOINED = 2
_REMEMBERED = 20_000


class CliticSplitter:
    def __init__(self, clitics: Clitics, lexicon: Lexicon) -> None:
        tails = [f"(?<={re.escape(clitic)})" for clitic in clitics.joined]
        tails += [r"(?:-\w{1,9}+){1,4}"] * bool(clitics.hyphenated)
        self._candidate = re.compile(
            rf"(?<![\w./@#-])\w{{2,40}}+(?:{'|'.join(tails)})(?![\w@-]|\.\w)", re.IGNORECASE
        )
        # A cached method of our own would be a cycle, and keep an unloaded model's lexicon.
        self.words = lru_cache(_REMEMBERED)(_Cutter(clitics, lexicon).words)

    def overrule(self, text: str, visible: Ints, scores: Floats) -> None:
        """`scores` are the network's, for the characters at the offsets in `visible`."""
        for match in self._candidate.finditer(text):
            if not (words := self.words(token := match[0])):
                continue
            first = visible.searchsorted(match.start())
            own = scores[first : first + len(token)]
            own[:-1, ENDS_WORD] = -1
            if len(words) == 1:
                continue
            spelt = "".join(words) == token
            for end in accumulate(map(len, words[:-1])) if spelt else ():
                own[end - 1, ENDS_WORD], own[end - 1, EXPANDS] = 1, -1
                own[end - 1, ENDS_TOKEN] = 1 if "-" in token else -1
            own[-1, ENDS_WORD], own[-1, ENDS_TOKEN], own[-1, EXPANDS] = 1, 1, -1 if spelt else 1


class _Cutter:
    def __init__(self, clitics: Clitics, lexicon: Lexicon) -> None:
        self._clitics, self._lexicon = clitics, lexicon
        self._joined, self._hosts = set(clitics.joined), set(clitics.hosts)
        self._hyphenated, self._sure = set(clitics.hyphenated), set(clitics.sure)
        self._links = {"", *(clitic.rpartition("-")[0] for clitic in clitics.hyphenated)}

    def words(self, token: str) -> list[str]:
        """Empty if the lexicon leaves it open."""
        return self._by_hyphens(token) if "-" in token else self._by_endings(token)

    def _by_hyphens(self, token: str) -> list[str]:
        host, *rest = token.split("-")
        if self._is_nominal(token) or self._is_nominal(f"{host}-{rest[0]}"):
            return []
        if len(rest) > 1 and self._verbs(host + rest[-1]) and not self._is_clitic(rest[-1]):
            host += rest.pop()  # the clitics stand before the verb's ending: `dir-lhe-ei`
        if len(rest) > 1 and self._is_clitic("-".join(rest)):
            rest = ["-".join(rest)]
        if not (self._verbs(host) and all(map(self._is_clitic, rest))):
            return []
        return [host, *("-" * self._clitics.are_tokens + clitic for clitic in rest)]

    def _by_endings(self, token: str) -> list[str]:
        verbs, is_nominal = self._verbs(token), self._is_nominal(token)
        possible = [words for words in self._cuts(token, _MOST_JOINED) if self._verbs(words[0])]
        if not possible:
            return [token] * is_nominal
        is_unknown = token not in self._lexicon
        for words in () if is_nominal else possible:
            host, *clitics = (word.lower() for word in words)
            is_likely, are_sure = host[-HOST_ENDING:] in self._hosts, self._sure.issuperset(clitics)
            if len(host) < _SHORTEST_HOST:
                suits = is_likely and is_unknown and token.islower()
            elif is_unknown:  # with a capital, it may be a name
                suits = is_likely or (are_sure and (token.islower() or len(clitics) > 1))
            else:
                suits = (is_likely or are_sure) and not verbs.isdisjoint(self._verbs(host))
            if suits:
                return words
        return []

    def _cuts(self, token: str, most: int) -> list[list[str]]:
        cuts = []
        for at in range(2, len(token)) if most else ():
            if token[at:].lower() in self._joined:
                heads = [token[:at]], *self._cuts(token[:at], most - 1)
                cuts += [[*head, token[at:]] for head in heads]
        return cuts

    def _is_clitic(self, word: str) -> bool:
        """Any form of a listed pronoun will do, after any link that a listed one has (`t-`)."""
        link, _, pronoun = word.lower().rpartition("-")
        lemmas = (each.lemma for each in self._lexicon.readings(pronoun) if each.fits("PRON"))
        is_listed = not self._hyphenated.isdisjoint([word.lower(), pronoun, *lemmas])
        return link in self._links and is_listed

    def _is_nominal(self, form: str) -> bool:
        return any(each.fits("NOUN") or each.fits("ADJ") for each in self._lexicon.readings(form))

    def _verbs(self, form: str) -> set[str]:
        readings = self._lexicon.readings(form)
        return {each.lemma for each in readings if each.fits("VERB") or each.fits("AUX")}
