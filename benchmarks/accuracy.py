"""Scores the shipped models on their test sets, and writes docs/accuracy.md."""

import argparse
import csv
import re
import subprocess
import sys
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from udserve.store.catalogue import Catalogue
from udserve.store.manifest import Manifest
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.tables import Tables
from udserve_trainer.reporting.evaluation import GOLD_TOKENS, METRICS, RAW_TEXT

ROOT = Path(__file__).parents[1]
TRAINER = Path(sys.executable).with_name("udserve-train")
PEERS = {
    ("udpipe1", "2.5"): "UDPipe 1",
    ("stanza-1.5.1", "2.12"): "Stanza",
    ("udpipe2", "2.15"): "UDPipe 2",
}
PEERS_NAMES_FOR_METRICS = {"Sentences": "Sents", "Lemmas": "Lemma"}
# The languages whose models learnt from their official training sets and no dev set, English aside.
AVERAGED = ("fr_sequoia", "hu_szeged", "ko_gsd", "pt_bosque", "tr_imst", "vi_vtb")
# None of these treebanks was in the training data of `mul` or `mul-large`.
SURPRISES = {
    "el_gdt": "r2.15",
    "got_proiel": "r2.2",
    "hu_szeged": "r2.15",
    "la_perseus": "r2.15",
    "sl_sst": "r2.2",
    "ta_ttb": "r2.15",
}
INTRODUCTION = f"""\
# Accuracy

F1 on each treebank's test set, from raw text, by the official CoNLL 2018 scorer. The models are
the exported ones, in int8, run by the service's pipeline. The last column is from gold tokens.
`make evaluate` writes this page.

- Rows in italics are other systems' **published** figures, which were not measured here. Those
  from another UD release than ours are only roughly comparable.
- The peers trained on the official training sets. For German, Spanish, Russian and Chinese, our
  models had only the official dev set, and the helpers that their cards name.
- The macro-averages are over {", ".join(AVERAGED)}.
  Vietnamese alone puts the fast models' average LAS ahead of UDPipe 2's. Its test set has a space
  before each punctuation mark, so its scores also say little about text as people type it.
- The Chinese and Vietnamese segmenters use word lists, which were not cleared of test words.
- The training set of ko_gsd repeats sentences of its test set. That flatters every system's row.
- `mul` is scored on languages that it was not trained on. `mul-large` saw no Gothic or Hungarian,
  and other treebanks of the rest. XLM-RoBERTa, which both build on, saw plain text in all but
  Gothic. They predict no lemmas or XPOS, so ignore those scores.

"""


class Row(NamedTuple):
    name: str
    release: str
    figures: list[str]


def test_sets(recipe: Recipe) -> list[Path]:
    if recipe.universal:
        return [Path(f"ud/{at}/{code}/{code}-ud-test.conllu.xz") for code, at in SURPRISES.items()]
    return [Path(re.sub(r"-ud-(train|dev)\.", "-ud-test.", recipe.train[0]))]


def own_rows(name: str, recipe: Recipe) -> list[Row]:
    scores, rows = Manifest.read(ROOT / "models" / name).scores, []
    for path in test_sets(recipe):
        data_set = path.name.partition(".")[0]
        raw, gold = (scores[f"{data_set}, {mode}"] for mode in (RAW_TEXT, GOLD_TOKENS))
        figures = [f"{figure:.2f}" for figure in (*(raw[each] for each in METRICS), gold["LAS"])]
        link = f"[{name}](../models/{name}/README.md)" + f" on {path.parts[2]}" * recipe.universal
        rows.append(Row(link, path.parts[1].removeprefix("r"), figures))
    return rows


def peer_rows(recipe: Recipe, published: list[dict[str, str]]) -> list[Row]:
    rows = []
    for (system, version), name in PEERS.items():
        by_mode = {
            row["mode"]: row
            for row in published
            if (row["system"], row["ud_version"]) == (system, version)
            and row["treebank"] in recipe.aliases
        }
        if raw := by_mode.get("raw"):
            figures = [raw[PEERS_NAMES_FOR_METRICS.get(metric, metric)] for metric in METRICS]
            figures.append(by_mode.get("gold_tok", {}).get("LAS", ""))
            rows.append(Row(f"*{name}*", version, figures))
    return rows


def average_rows(by_model: dict[str, list[Row]]) -> list[Row]:
    """Of the fast models, each peer, and the large models."""
    groups = [*zip(*(by_model[name] for name in AVERAGED), strict=True)]
    groups.append(tuple(by_model[f"{name}-large"][0] for name in AVERAGED))
    names = ["**Macro-average, fast**", *(row.name for row in by_model[AVERAGED[0]][1:])]
    rows = []
    for name, group in zip([*names, "**Macro-average, large**"], groups, strict=True):
        columns = zip(*(row.figures for row in group), strict=True)
        means = [f"{fmean(map(float, column)):.2f}" if all(column) else "" for column in columns]
        rows.append(Row(name, ", ".join(sorted({row.release for row in group})), means))
    return rows


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("models", nargs="*", help="score only these, and take the rest from cards")
    arguments = options.parse_args()
    with (arguments.data / "peers/published-scores.tsv").open(encoding="utf-8") as file:
        published = list(csv.DictReader(file, delimiter="\t"))

    by_model = {}
    for name in sorted((tables := Tables(ROOT / "trainer/recipes/languages.toml")).models()):
        recipe = Recipe.of(tables.settings(name), name)
        if name in arguments.models or not arguments.models:
            if Catalogue().find(name).problem:
                subprocess.run([TRAINER, "export", name], check=True)
            gold = [arguments.data / path for path in test_sets(recipe)]
            subprocess.run([TRAINER, "evaluate", "--record", "--model", name, *gold], check=True)
        by_model[name] = own_rows(name, recipe) + peer_rows(recipe, published)
    rows = [Row("Model", "UD", [*METRICS, "LAS, gold tokens"])]
    rows.append(Row("---", "--:", ["--:"] * (len(METRICS) + 1)))
    rows += [*average_rows(by_model), *chain(*by_model.values())]
    table = "".join(f"| {row.name} | {row.release} | {' | '.join(row.figures)} |\n" for row in rows)
    (ROOT / "docs/accuracy.md").write_text(INTRODUCTION + table, encoding="utf-8")


if __name__ == "__main__":
    main()
