from itertools import product

import numpy as np
import pytest

import udserve
from invariants import rows
from samples import prose
from udserve.analysis.kept import check_given_heads, tree_around
from udserve.analysis.mst import is_tree
from udserve.sentence import NO_HEAD, Sentence


@pytest.mark.parametrize("size", range(1, 6))
def test_against_all_the_trees_that_have_the_given_heads(size):
    random, words = np.random.default_rng(size), np.arange(size)
    trees = np.array([each for each in product(words, repeat=size) if is_tree(np.array(each))])
    numbered = np.where(trees == words, 0, trees + 1)
    for _ in range(200):
        given = np.where(random.random(size) < 0.5, random.integers(0, size + 1, size), NO_HEAD)
        fitting = trees[((numbered == given) | (given == NO_HEAD)).all(axis=1)]
        sentence = Sentence.of_forms(["a"] * size)
        sentence.heads = given.tolist()
        if not len(fitting):
            with pytest.raises(udserve.InputError):
                check_given_heads(sentence)
            continue
        check_given_heads(sentence)
        scores = random.normal(size=(size, size)).astype(np.float32)
        best = fitting[scores[words, fitting].sum(axis=1).argmax()]
        assert tree_around(scores, sentence.heads, given == NO_HEAD).tolist() == best.tolist()


def test_only_the_blanks_are_filled(english):
    random, lines = np.random.default_rng(0), []
    for sentence in english(prose(0, 30)):
        for at, form in enumerate(sentence.forms):  # a chain, which no model would choose
            cells = ["odd", "SYM", "?", "A=B", str(at), "dep:mine" if at else "root"]
            cells = [cell if random.random() < 0.4 else "_" for cell in cells]
            lines.append("\t".join([str(at + 1), form, *cells, "_", "Mine=1"]))
        lines.append("")
    given = "\n".join(lines)
    output = "".join(english.format(given, keep=True))
    for before, after in zip(rows(given), rows(output), strict=True):
        assert all(old in ("_", new) for old, new in zip(before, after, strict=True))
        assert "_" not in (after[2], after[3], after[6], after[7])
    for sentence in english(output, input="conllu", tagger=False, parser=False):
        assert is_tree(np.array([h - 1 if h else at for at, h in enumerate(sentence.heads)]))


def test_a_given_tag_decides_the_lemma(english):
    given = "1\tI\t_\t_\t_\t_\t_\t_\t_\t_\n2\tsaw\t_\t{}\t_\t_\t_\t_\t_\t_\n"
    lemmas = [next(english(given.format(tag), keep=True)).lemmas[1] for tag in ("VERB", "NOUN")]
    assert lemmas == ["see", "saw"]


@pytest.mark.parametrize(
    ("arcs", "message"),
    [
        ("2 _|1 _|_ _", "line 3: the heads that are given make a cycle"),
        ("0 _|_ _|_ root", "line 5: word 3 is a root, and so is word 1"),
        ("_ _|9 _|_ _", "line 4: HEAD 9 is out of range"),
        ("_ obj|_ obj|1 _", "line 3: no word can be the root"),
        ("_ _|1 root|_ _", "line 4: word 2 has DEPREL root, but HEAD 1"),
    ],
)
def test_heads_of_no_tree_are_named_by_their_line(server, arcs, message):
    cells = enumerate(arcs.replace(" ", "\t").split("|"), 1)
    lines = "".join(f"{at}\ta\t_\t_\t_\t_\t{arc}\t_\t_\n" for at, arc in cells)
    reply = server.post("# a = b\n1-2\taa" + "\t_" * 8 + "\n" + lines, keep="true")
    assert reply.json()["detail"].startswith(message)
