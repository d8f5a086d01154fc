"""Scores the shipped models on their test sets, and writes docs/accuracy.md."""

import argparse
import csv
import re
import subprocess
import sys
from pathlib import Path

from udserve.runtime.manifest import Manifest
from udserve_trainer.evaluation import GOLD_TOKENS, METRICS, RAW_TEXT
from udserve_trainer.recipe import Recipe

ROOT = Path(__file__).parents[1]
TRAINER = Path(sys.executable).with_name("udserve-train")
PEERS = {
    ("udpipe1", "2.5"): "UDPipe 1",
    ("stanza-1.5.1", "2.12"): "Stanza",
    ("udpipe2", None): "UDPipe 2",  # on the release that our model uses
}
PEERS_NAMES_FOR_METRICS = {"Sentences": "Sents", "Lemmas": "Lemma"}
INTRODUCTION = """\
# Accuracy

F1 on each treebank's test set, from raw text, by the official CoNLL 2018 scorer. The models are
the exported ones, in int8, run by the service's pipeline. The last column is from gold tokens.
`make evaluate` writes this page.

Rows in italics are other systems' **published** figures, which were not measured here. Those from
another UD release than ours are only roughly comparable.

"""


def test_set(recipe: Recipe) -> Path:
    return Path(re.sub(r"-ud-(train|dev)\.", "-ud-test.", recipe.train[0]))


def release(recipe: Recipe) -> str:
    return test_set(recipe).parts[1].removeprefix("r")


def own_row(name: str, recipe: Recipe) -> list[str]:
    manifest = Manifest.read(ROOT / "models" / name)
    data_set = test_set(recipe).name.partition(".")[0]
    raw, gold = (manifest.scores[f"{data_set}, {mode}"] for mode in (RAW_TEXT, GOLD_TOKENS))
    figures = [*(raw[metric] for metric in METRICS), gold["LAS"]]
    link = f"[{name}](../models/{name}/README.md)"
    return [link, release(recipe), *(f"{figure:.2f}" for figure in figures)]


def peer_rows(recipe: Recipe, published: list[dict[str, str]]) -> list[list[str]]:
    rows = []
    for (system, version), name in PEERS.items():
        version = version or release(recipe)
        by_mode = {
            row["mode"]: row
            for row in published
            if (row["system"], row["ud_version"]) == (system, version)
            and row["treebank"] in recipe.aliases
        }
        if raw := by_mode.get("raw"):
            figures = [raw[PEERS_NAMES_FOR_METRICS.get(metric, metric)] for metric in METRICS]
            rows.append(
                [f"*{name}*", version, *figures, by_mode.get("gold_tok", {}).get("LAS", "")]
            )
    return rows


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("models", nargs="*", help="score only these, and take the rest from cards")
    arguments = options.parse_args()
    with (arguments.data / "peers/published-scores.tsv").open(encoding="utf-8") as file:
        published = list(csv.DictReader(file, delimiter="\t"))

    rows = [["Model", "UD", *METRICS, "LAS, gold tokens"], ["---", *["--:"] * (len(METRICS) + 2)]]
    for name in sorted(path.stem for path in (ROOT / "trainer/recipes").glob("*.toml")):
        if not (ROOT / "models" / name).is_dir():
            continue
        recipe = Recipe.read(ROOT / f"trainer/recipes/{name}.toml")
        if name in arguments.models or not arguments.models:
            if recipe.parser.transformer:
                subprocess.run([TRAINER, "export", name], check=True)
            gold = arguments.data / test_set(recipe)
            subprocess.run([TRAINER, "evaluate", "--record", "--model", name, gold], check=True)
        rows += [own_row(name, recipe), *peer_rows(recipe, published)]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    (ROOT / "docs/accuracy.md").write_text(INTRODUCTION + table, encoding="utf-8")


if __name__ == "__main__":
    main()
