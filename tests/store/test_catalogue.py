import shutil

import pytest

import udserve
from udserve.inference.devices import CPU
from udserve.store.catalogue import BUNDLED_MODEL, Catalogue
from udserve.store.index import INDEX, spell_index
from udserve.store.manifest import Manifest
from udserve.workers.model_cache import ModelCache


@pytest.fixture
def models(tmp_path):
    for name in ("aa_copy", "aa_copy-large"):
        shutil.copytree(BUNDLED_MODEL, tmp_path / name)
    return tmp_path


@pytest.mark.parametrize(
    "name",
    [
        "en_ewt",
        "en",
        "eng",
        "english",
        "english-ewt-ud",
        "en_ewt-ud-2.17-251125",
        "en-GB",
        "en_US",
        "en-Latn-150",
    ],
)
def test_names_of_the_default_model(models, name):
    assert Catalogue(models).find(name).folder == BUNDLED_MODEL


@pytest.mark.parametrize(
    "name", ["en_gum", "english-gum", "engl", "en_ewt-2.15", "./en_ewt", "en-large"]
)
def test_a_neighbour_is_not_the_model(name):
    with pytest.raises(udserve.UnknownModelError, match=r"unknown model .* en_ewt"):
        Catalogue().find(name)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("am", "there is mul-large$"),
        ("pt-BR", "model pt_bosque is not installed; run `udserve install pt_bosque`"),
        ("french-gsd-ud-2.15", "for French is fr_sequoia; run `udserve install fr_sequoia`"),
    ],
)
def test_an_unknown_name_is_told_what_to_do_and_gets_no_other_model(models, name, advice):
    with pytest.raises(udserve.UnknownModelError, match=advice):
        Catalogue(models).find(name)


def test_the_index_lists_the_committed_models():
    assert INDEX.read_bytes() == spell_index(BUNDLED_MODEL.parent), "run `make index`"


def test_a_folder_name_beats_an_alias_and_a_large_model_has_no_language_alias(models):
    catalogue = Catalogue(models)
    assert catalogue.find("aa_copy-large").aliases == []
    (models / "aa_copy").rename(models / "english")
    catalogue.scan()
    assert catalogue.find("english").name == "english"


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("parser.weights", "", "corrupt: parser.weights"),
        ("manifest.json", "{", "cannot read manifest.json"),
        ("manifest.json", '{"format_version": 99}', "format version 99"),
    ],
)
def test_a_broken_model_says_why_and_spares_the_others(models, file, content, message):
    (models / "aa_copy" / file).write_text(content)
    with pytest.raises(udserve.ModelError, match=message):
        udserve.load("aa_copy", models)
    assert udserve.load("aa_copy-large", models).name == "aa_copy-large"


def test_the_model_used_longest_ago_is_unloaded(models):
    first, second, third = BUNDLED_MODEL, models / "aa_copy", models / "aa_copy-large"
    registry = ModelCache(CPU, 2 * ModelCache(CPU, 0).get(first).memory)
    kept, dropped = registry.get(first), registry.get(second)
    registry.get(first)
    registry.get(third)
    assert registry.get(first) is kept
    assert registry.get(second) is not dropped


def test_the_default_model_is_small():
    assert sum(path.stat().st_size for path in BUNDLED_MODEL.iterdir()) <= 10_000_000


def test_an_unknown_name_rereads_only_the_manifests_that_changed(models, monkeypatch):
    catalogue, read, names = Catalogue(models), Manifest.read, []
    catalogue.scan()
    monkeypatch.setattr(Manifest, "read", lambda folder: names.append(folder.name) or read(folder))
    (models / "aa_copy/manifest.json").write_text("{")
    for _ in range(3):
        with pytest.raises(udserve.UnknownModelError):
            catalogue.find("xx")
    assert names == ["aa_copy"]
