"""`udserve install`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from servers import udserve_command
from udserve.store.catalogue import BUNDLED_MODEL
from udserve.store.install import staged


def install(source, models, **options):
    return udserve_command("install", "xx_copy", "--from", source, "--models", models, **options)


def test_from_a_checkout_and_never_a_damaged_copy(tmp_path):
    origin = shutil.copytree(BUNDLED_MODEL, tmp_path / "checkout/models/xx_copy")
    assert install(tmp_path / "checkout", tmp_path / "mine").returncode == 0
    (origin / "parser.weights").write_bytes(b"damaged")
    assert (
        b"parser.weights is missing or has changed"
        in install(origin.parent, tmp_path / "mine").stderr
    )
    assert b"has no xx_copy/manifest.json" in install(tmp_path, tmp_path / "mine").stderr
    result = udserve_command(
        "parse", "--model", "xx_copy", "--models", tmp_path / "mine", text=b"Hi"
    )
    assert b"1\tHi\thi\t" in result.stdout


def test_by_default_a_model_comes_from_the_packages_origin_and_is_found_anywhere(tmp_path):
    (tmp_path / "empty").mkdir()
    own = {"env": os.environ | {"XDG_DATA_HOME": str(tmp_path)}, "cwd": tmp_path / "empty"}
    assert b"French        available" in udserve_command("models", "--models", ".", **own).stdout
    udserve_command("install", "french", "--from", BUNDLED_MODEL.parent, check=True, **own)
    assert [path.name for path in (tmp_path / "udserve/models").iterdir()] == ["fr_sequoia"]
    result = udserve_command("parse", "--model", "fr", "--models", ".", text=b"Oui", **own)
    assert b"1\tOui\toui\t" in result.stdout
    udserve_command("install", "de", "--models", tmp_path / "mine", check=True, **own)
    assert (tmp_path / "mine/de_gsd/parser.weights").is_file()


def test_from_a_commit_of_a_git_repository(tmp_path):
    def git(*arguments):
        identity = "-c", "user.name=test", "-c", "user.email=test@localhost"
        command = ["git", "-C", tmp_path / "origin", *identity, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    origin = shutil.copytree(BUNDLED_MODEL, tmp_path / "origin/models/xx_copy")
    git("init"), git("add", "."), git("commit", "-m", "good")
    commit = git("rev-parse", "HEAD")
    (origin / "parser.weights").write_bytes(b"later")
    git("commit", "-am", "later")
    source = f"git+{(tmp_path / 'origin').as_uri()}"
    assert install(f"{source}@{commit}", tmp_path / "mine").returncode == 0
    assert b"parser.weights is missing or has changed" in install(source, tmp_path / "mine").stderr
    assert b"git cannot fetch none" in install(f"{source}@none", tmp_path / "mine").stderr


def test_from_the_hugging_face_cache(tmp_path):
    repository, commit = tmp_path / "hub/models--owner--parsers", "0" * 40
    shutil.copytree(BUNDLED_MODEL, repository / "snapshots" / commit / "xx_copy")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    assert install("hf:owner/parsers", tmp_path / "mine", env=offline).returncode == 0
    assert (tmp_path / "mine/xx_copy/parser.weights").is_file()
    assert b"cannot download" in install("hf:owner/none", tmp_path / "mine", env=offline).stderr


def test_an_interrupt_between_the_two_renames_brings_the_old_model_back(tmp_path, monkeypatch):
    folder = shutil.copytree(BUNDLED_MODEL, tmp_path / "xx")
    (folder / "README.md").write_text("old")
    rename = Path.rename

    def rename_then_interrupt(path, target):
        rename(path, target)
        if path == folder:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", rename_then_interrupt)
    with pytest.raises(KeyboardInterrupt), staged(folder) as new:
        (new / "README.md").write_text("new")
    assert [path.read_text() for path in tmp_path.glob("*/README.md")] == ["old"]


@pytest.mark.parametrize("mine", ["notes.txt", ".git/HEAD", "tokenizer.json", "manifest.json"])
def test_a_file_that_is_not_the_models_is_never_removed(tmp_path, mine):
    shutil.copytree(BUNDLED_MODEL, tmp_path / "source/xx_copy")
    assert install(tmp_path / "source", tmp_path).returncode == 0
    (path := tmp_path / "xx_copy" / mine).parent.mkdir(exist_ok=True)
    path.write_text('{"name": "mine"}')
    result = install(tmp_path / "source", tmp_path)
    assert (result.returncode, b"will not be replaced" in result.stderr) == (1, True)
    assert path.read_text() == '{"name": "mine"}'
