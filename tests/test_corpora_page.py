"""The examples of docs/corpora.md, as they stand there."""

import re
import shlex
from pathlib import Path

import pytest

from samples import bare
from servers import udserve_command

PAGE = (Path(__file__).parents[1] / "docs/corpora.md").read_text(encoding="utf-8")
BLOCKS = {kind: re.findall(rf"(?s)```{kind}\n(.*?)```", PAGE) for kind in ("python", "sh")}


@pytest.mark.parametrize("code", BLOCKS["python"], ids=range(len(BLOCKS["python"])))
def test_python_prints_what_the_last_line_says(code, capsys):
    exec(code, {})
    assert f"# {capsys.readouterr().out}" == code.splitlines(keepends=True)[-1]


def test_the_commands(tmp_path):
    (tmp_path / "texts/fr").mkdir(parents=True)
    (tmp_path / "texts/a.txt").write_text("The children are playing in the garden.")
    (tmp_path / "texts/fr/b.txt").write_text("Les enfants jouent dans le jardin.")
    (tmp_path / "draft.conllu").write_text(bare("Dogs", "bark").replace("\t_", "\tmine", 1))
    commands = (shlex.split(block)[1:] for block in BLOCKS["sh"])
    *_, kept = [udserve_command(*each, cwd=tmp_path, check=True) for each in commands]
    assert (tmp_path / "words/fr/b.txt.parquet").read_bytes().startswith(b"PAR1")
    assert '"model":"fr_sequoia"' in (tmp_path / "parsed/fr/b.txt.jsonl").read_text()
    assert b"1\tDogs\tmine\tNOUN" in kept.stdout
