"""Mends the best tags and tree where they break UD's rules, each time by the cheapest change.

The cost of a change is the log-probability that it gives up. Words are indices into the batch, and
a root heads itself. A row of `chosen` has a word's classes, in the order of the names below.
"""

import numpy as np

from udserve.analysis.arcs import arc_score
from udserve.analysis.constraints import (
    ARGUMENT,
    AUXILIARY,
    CLAUSAL,
    COPULA,
    FIXED,
    HEAD_FIRST,
    NAME,
    NEGATION,
    NOMINAL,
    OBJECT,
    OBLIQUE,
    POSSESSIVE,
    PUNCTUATION,
    SUBJECT,
    Constraints,
)
from udserve.arrays import Flags, Floats, Ints
from udserve.inference.jit import kernel

UPOS, XPOS, FEATS, RULE, HEAD, RELATION, ROLES = range(7)
MAY_BE_AUXILIARY, MAY_BE_COPULA = 1, 2  # a word's ROLES, which follow from its lemma
_NOTHING = -1e30


@kernel
def mend(
    rules: Constraints,
    chosen: Ints,
    tags: Floats,
    labels: Floats,
    queries: Floats,
    keys: Floats,
    bounds: Ints,
    pinned: Flags,
    may_move: bool,
) -> Flags:
    """Choose each relation. [W] which words got another head, and so need new scores for theirs.

    The sentences that are `pinned` keep their heads.
    """
    banned = np.zeros((len(chosen), labels.shape[1] + 1), np.bool_)
    moved = np.zeros(len(chosen), np.bool_)
    for sentence in range(len(bounds) - 1):
        start, end = bounds[sentence], bounds[sentence + 1]
        for word in range(start, end):
            _settle(rules, chosen, tags, labels, banned[word], word, True)
        for _ in range(4 * (end - start)):
            first, second = _find_clash(rules, chosen, start, end, moved)
            if first < 0:
                break
            cheapest, culprit, new_head = np.inf, first, -1
            for word, other in ((first, second), (second, first)):
                now = tags[word, chosen[word, UPOS]] + _label_score(
                    labels, word, chosen[word, RELATION]
                )
                bans = banned[word] | _clashing(rules, chosen, word, other)
                cost = now - _settle(rules, chosen, tags, labels, bans, word, False)
                if cost < cheapest:
                    cheapest, culprit, new_head = cost, word, -1
                if may_move and not pinned[sentence] and chosen[other, HEAD] != word:
                    head, cost = _next_head(rules, chosen, queries, keys, start, end, word)
                    if cost < cheapest:
                        cheapest, culprit, new_head = cost, word, head
            if new_head >= 0:
                chosen[culprit, HEAD], moved[culprit] = new_head, True
            else:
                banned[culprit] |= _clashing(rules, chosen, culprit, first + second - culprit)
                _settle(rules, chosen, tags, labels, banned[culprit], culprit, True)
        if not pinned[sentence]:
            _untangle_punctuation(rules, chosen, queries, keys, start, end)
    return moved


@kernel
def _label_score(labels: Floats, word: int, relation: int) -> float:
    return labels[word, relation] if relation < labels.shape[1] else 0.0


@kernel
def _settle(
    rules: Constraints,
    chosen: Ints,
    tags: Floats,
    labels: Floats,
    banned: Flags,
    word: int,
    keep: bool,
) -> float:
    """The score of the best UPOS and relation that suit the word itself."""
    root, head, feats = labels.shape[1], chosen[word, HEAD], chosen[word, FEATS]
    best, best_upos, best_relation = _NOTHING, chosen[word, UPOS], root if head == word else 0
    top = _NOTHING
    for relation in range(root):
        top = max(top, labels[word, relation])
    for upos in range(-1, len(rules.tag_fits)):
        upos = chosen[word, UPOS] if upos < 0 else upos  # it will rule out most others at a glance
        if tags[word, upos] + (0.0 if head == word else top) <= best:
            continue
        if (
            rules.word_traits[upos, feats] & AUXILIARY
            and not chosen[word, ROLES] & MAY_BE_AUXILIARY
        ):
            continue
        for relation in range(root if head == word else 0, root + (head == word)):
            score = tags[word, upos] + _label_score(labels, word, relation)
            if score <= best or banned[relation]:
                continue
            traits = rules.relation_traits[relation]
            if (
                rules.tag_fits[rules.acts_as[upos, feats], relation]
                and not (traits & HEAD_FIRST and head > word)
                and not (traits & COPULA and not chosen[word, ROLES] & MAY_BE_COPULA)
            ):
                best, best_upos, best_relation = score, upos, relation
    if keep:
        chosen[word, UPOS], chosen[word, RELATION] = best_upos, best_relation
    return best


@kernel
def _traits(rules: Constraints, chosen: Ints, word: int) -> int:
    return int(rules.word_traits[chosen[word, UPOS], chosen[word, FEATS]])


@kernel
def _variant(rules: Constraints, chosen: Ints, head: int, word: int) -> int:
    return _traits(rules, chosen, head) & POSSESSIVE | _traits(rules, chosen, word) & NEGATION


@kernel
def _find_clash(
    rules: Constraints, chosen: Ints, start: int, end: int, moved: Flags
) -> tuple[int, int]:
    """Two words whose relations cannot both stand: a word and its head, or two of one head."""
    for word in range(start, end):
        head, relation = chosen[word, HEAD], chosen[word, RELATION]
        if head == word or moved[word]:
            continue
        above, traits = chosen[head, RELATION], rules.relation_traits[relation]
        if not rules.may_govern[_variant(rules, chosen, head, word), above, relation]:
            return word, head
        if traits & FIXED and _traits(rules, chosen, head) & NAME:
            return word, word
        if not traits & (SUBJECT | OBJECT | OBLIQUE):
            continue
        in_clause = False
        for other in range(start, end):
            if chosen[other, HEAD] == head and other != word and not moved[other]:
                shared = rules.relation_traits[chosen[other, RELATION]]
                in_clause |= bool(shared & CLAUSAL)
                if shared & traits & (SUBJECT | OBJECT):
                    return word, other
        in_phrase = (
            _traits(rules, chosen, head) & NOMINAL and rules.relation_traits[above] & ARGUMENT
        )
        if traits & OBLIQUE and in_phrase and not in_clause:
            return word, word
    return -1, -1


@kernel
def _clashing(rules: Constraints, chosen: Ints, word: int, other: int) -> Flags:
    """[R] the relations of `word` that would leave its clash with `other` as it is."""
    theirs = chosen[other, RELATION]
    clashing = np.empty(len(rules.relation_traits), np.bool_)
    for relation in range(len(clashing)):
        if other != word and chosen[word, HEAD] == other:
            fine = rules.may_govern[_variant(rules, chosen, other, word), theirs, relation]
        elif other != word and chosen[other, HEAD] == word:
            fine = rules.may_govern[_variant(rules, chosen, word, other), relation, theirs]
        else:
            shared = rules.relation_traits[relation] & rules.relation_traits[theirs]
            fine = not shared & (SUBJECT | OBJECT | OBLIQUE | FIXED)
        clashing[relation] = not fine
    return clashing


@kernel
def _next_head(
    rules: Constraints, chosen: Ints, queries: Floats, keys: Floats, start: int, end: int, word: int
) -> tuple[int, float]:
    """The best other content word outside the word's subtree, and what taking it costs."""
    best, best_head = _NOTHING, -1
    for head in range(start, end):
        score = arc_score(queries, keys, word, head)
        if score <= best or head == chosen[word, HEAD]:
            continue
        if not _dominates(chosen, word, head) and rules.may_govern[0, chosen[head, RELATION], -1]:
            best, best_head = score, head
    now = arc_score(queries, keys, word, chosen[word, HEAD])
    return best_head, now - best if best_head >= 0 else np.inf


@kernel
def _untangle_punctuation(
    rules: Constraints, chosen: Ints, queries: Floats, keys: Floats, start: int, end: int
) -> None:
    """A mark that is non-projective, or makes a word so, gets the best head that avoids it."""
    for word in range(start, end):
        is_mark = rules.relation_traits[chosen[word, RELATION]] & PUNCTUATION
        if not is_mark or not _is_tangled(chosen, start, end, word, chosen[word, HEAD]):
            continue
        best = _NOTHING
        for head in range(start, end):
            if rules.relation_traits[chosen[head, RELATION]] & PUNCTUATION:
                continue
            score = arc_score(queries, keys, word, head)
            if (
                score > best
                and not _dominates(chosen, word, head)
                and not _is_tangled(chosen, start, end, word, head)
            ):
                best, chosen[word, HEAD] = score, head


@kernel
def _is_tangled(chosen: Ints, start: int, end: int, mark: int, head: int) -> bool:
    low, high = min(mark, head), max(mark, head)
    for word in range(start, end):
        above = chosen[word, HEAD]
        inside, spans_mark = low < word < high, min(word, above) < mark < max(word, above)
        if inside and (above == word or not low <= above <= high):
            if spans_mark or not _dominates(chosen, head, word):
                return True
        elif spans_mark and not inside and word != head and low < above < high:
            return True
    return False


@kernel
def _dominates(chosen: Ints, ancestor: int, word: int) -> bool:
    while word != ancestor and chosen[word, HEAD] != word:
        word = chosen[word, HEAD]
    return word == ancestor
