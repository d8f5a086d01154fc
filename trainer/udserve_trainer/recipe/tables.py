"""Recipes for many languages, from a table of languages and the lists of sources beside it."""

import csv
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import Path
from typing import Any

from udserve.errors import InputError
from udserve_trainer.recipe.files import merged, read_settings, read_toml, with_bases
from udserve_trainer.text_files import read_lines

Settings = dict[str, Any]
DICTIONARIES = "lexicon", "word_lists", "abbreviations"  # the keys that list them
_LARGE = "-large"
_BASES = {"fast": "base/fast.toml", "large": "base/transfer.toml"}
_LICENCE = "CC BY-SA 4.0"


def settings_at(path: Path) -> Settings:
    """Of a recipe file, or of `TABLE.toml#MODEL`."""
    table, found, name = path.name.partition(".toml#")
    return Tables(path.with_name(f"{table}.toml")).settings(name) if found else read_settings(path)


class Tables:
    def __init__(self, path: Path) -> None:
        self._path, self._languages = path, read_toml(path)
        self._sources = _rows(path.with_name("sources.tsv"))
        self._files: dict[str, dict[str, str]] = defaultdict(dict)  # by treebank and split
        self._titles: dict[str, str] = {}
        listed = _rows(path.with_name("treebanks.tsv"))
        for row in sorted(listed, key=lambda row: int(row["release"].partition(".")[2])):
            code, _, split = row["file"].removesuffix(".conllu").partition("-ud-")
            self._files[code][split] = f"ud/{row['release']}/{code}/{row['file']}.xz"
            self._titles[code] = row["repository"].removeprefix("UD_").lower()

    def models(self) -> list[str]:
        return [name + size for name in self._languages for size in ("", _LARGE)]

    def settings(self, model: str) -> Settings:
        if model not in self.models():
            raise InputError(f"{self._path} has no model {model}")
        name, size = model.removesuffix(_LARGE), "large" if model.endswith(_LARGE) else "fast"
        row = self._languages[name]
        own = row.get("both", {}), {"base": _BASES[size]} | row.get(size, {})
        stated = reduce(merged, (with_bases(each, self._path) for each in own))
        settings = self._implied(name, size, row) | stated
        language = settings["language"]
        if size == "fast" and (texts := row.get("text")):
            text = [self._credited(f"text/{language}/{each}.txt.xz") for each in texts]
            distillation = {"teacher": name + _LARGE, "text": text}
            settings["distillation"] = distillation | settings.get("distillation", {})
        else:
            settings.pop("distillation", None)
        for key in DICTIONARIES:
            settings[key] = list(map(self._credited, self._paths(row.get(key, []))))
        treebanks = map(self._source, settings["train"] + settings.get("helpers", []))
        sources = {source["url"]: source for source in treebanks}
        return settings | {"sources": [*sources.values(), *settings.get("sources", [])]}

    def _implied(self, name: str, size: str, row: Settings) -> Settings:
        if (files := self._files.get(name)) is None:
            return {}
        title = self._titles[name]
        return {
            "language": row["names"][0],
            "aliases": [title + _LARGE] if size == "large" else [*row["names"], title],
            "licence": _LICENCE,
            "train": [files.get("train") or files["dev"]],
            "dev": [files["dev"]] if {"train", "dev"} <= files.keys() else [],
            "helpers": self._paths(row.get("helpers", [])),
            "held_out": [files["test"]],
        }

    def _paths(self, names: list[str]) -> list[str]:
        """A treebank's code stands for all its files."""
        return [path for name in names for path in self._files.get(name, {"": name}).values()]

    def _credited(self, path: str) -> Settings:
        return {"path": path} | self._source(path)

    def _source(self, path: str) -> Settings:
        for row in self._sources:
            if fnmatchcase(path, row["path"]):
                return {key: value for key, value in row.items() if key != "path"}
        raise InputError(f"sources.tsv does not credit {path}")


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(read_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE))
