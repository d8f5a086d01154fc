import numpy as np

import udserve
from toy_models import RECIPE, train
from udserve.segmentation.listed_words import listed_places
from udserve.store.word_list import WordList
from udserve.text.characters import describe


def test_places_against_a_search_of_every_span():
    random = np.random.default_rng(0)
    for _ in range(100):
        words = {"".join(random.choice(list("甲乙丙"), random.integers(2, 6))) for _ in range(9)}
        text, cut = "".join(random.choice(list("甲乙丙"), 14)), int(random.integers(1, 14))
        spans = [
            (a, b)
            for a in range(14)
            for b in range(a + 2, 15)
            if text[a:b] in words and not a < cut < b
        ]
        atoms, blocks = np.arange(14), np.array([0, cut, 14])
        tables = WordList.of(words).tables
        places = listed_places(describe(text).folded, atoms, atoms + 1, blocks, tables)
        for gap, place in enumerate(places // 2, 1):
            kinds = (
                [b - a for a, b in spans if b == gap],
                [b - a for a, b in spans if a == gap != cut],
                [b - a for a, b in spans if a < gap < b],
            )
            assert [min(max(own, default=0), 4) for own in kinds] == [
                *np.unravel_index(place, [5] * 3)
            ]


def test_a_list_teaches_words_that_the_treebank_lacks(tmp_path):
    random = np.random.default_rng(0)
    letters = [chr(0x4E00 + at) for at in range(600)]
    words = ["".join(random.choice(letters, random.integers(2, 4))) for _ in range(900)]
    (tmp_path / "words.txt").write_text("\n".join(words))
    treebank = "".join(
        f"{at}\t{word}\t_\tX\t_\t_\t{at - 1}\tdep\t_\tSpaceAfter=No\n" + "\n" * (at == 7)
        for _ in range(120)
        for at, word in enumerate([*random.choice(words[:800], 6), "。"], 1)
    )
    listed = "word_lists = [{path = 'words.txt', name = 'Toy', licence = 'CC0', credit = 'None'}]"
    models = train(tmp_path, "xx", recipe=f"{listed}\n{RECIPE}", treebank=treebank)
    found = {
        form for each in udserve.load("xx", models)("".join(words[800:])) for form in each.forms
    }
    assert len(found.intersection(words[800:])) >= 90
