"""Every shipped model that can be served without being built."""

import pytest

import udserve
from invariants import analysis, assert_valid, nfc
from samples import awkward_text
from udserve.runtime.catalogue import BUNDLED_MODEL
from udserve.runtime.manifest import Manifest, verify

FOLDERS = sorted(path.parent for path in BUNDLED_MODEL.parent.glob("[a-z]*/manifest.json"))
FAST = [folder.name for folder in FOLDERS if not folder.name.endswith("-large")]
PARAGRAPHS = [awkward_text(seed) for seed in range(1000)]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_committed_files_are_whole_and_small(folder):
    checksums = Manifest.read(folder).checksums
    verify(folder, checksums)
    assert sum((folder / name).stat().st_size for name in checksums) < 10_000_000


@pytest.mark.parametrize("name", FAST)
def test_awkward_text_is_valid_and_kept(name):
    parser, text = udserve.load(name), "\n\n".join(["Hi", *PARAGRAPHS])
    assert_valid("".join(parser.format(text)))
    assert nfc("".join(parser.format(text, output="plaintext"))) == nfc(text)


@pytest.mark.parametrize("name", FAST)
def test_a_paragraph_gets_the_same_analysis_alone(name):
    parser = udserve.load(name)
    alone = "".join(part for each in PARAGRAPHS for part in parser.format(f" {each}"))
    assert analysis("".join(parser.format(" " + "\n\n ".join(PARAGRAPHS)))) == analysis(alone)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("fr", "Il parle du prix de 10 000 euros.", "Il|parle|de|le|prix|de|10 000|euros|."),
        ("es", "Fue al mercado para venderlo.", "Fue|a|el|mercado|para|vender|lo|."),
        ("vi", "Tôi đang ở thành phố.", "Tôi|đang|ở|thành phố|."),
    ],
)
def test_words_that_are_not_the_tokens(name, text, words):
    assert ["|".join(sentence.forms) for sentence in udserve.load(name)(text)] == [words]
