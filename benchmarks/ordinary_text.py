"""Scores the fast models on text as people type it, and writes docs/ordinary-text.md."""

import argparse
import re
import subprocess
import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import fmean

import udserve
from udserve.formats.conllu import word_lines
from udserve.sentence import Sentence
from udserve_trainer.data.treebank import read_treebanks
from udserve_trainer.data.typesetting import typeset
from udserve_trainer.data.units import spell, units
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.tables import Tables
from udserve_trainer.reporting.evaluation import score
from udserve_trainer.text_files import read_text

ROOT = Path(__file__).parents[1]
VALIDATOR = Path(sys.executable).with_name("udvalidate")
HUNSPELL = Path("/usr/share/hunspell")
_NEWS_LINES, _SPOKEN_LINES = 500, 1_000
INTRODUCTION = f"""\
# Ordinary text

A treebank's test set is not always typed as its language is. `make evaluate` writes this page.

- **Retyped** is LAS from the test set's raw text with its punctuation closed up. Only the
  sentences that have a space after every token change, which in Vietnamese is all of them.
- **Title Case** is the change when every word of the test set gets a capital, on gold tokens.
- **Invalid** is the share of sentences that fail `udvalidate --level 5`, in the first
  {_NEWS_LINES} lines of NTREX's news.
- **Made-up lemmas** is the share of nouns, verbs and adjectives whose lemma Hunspell does not know,
  though it knows the form, in about {_SPOKEN_LINES:,} sentences from all over Common Voice.
  It needs `hunspell` and Debian's dictionary for the language.

The models were distilled on those two texts, among others.

| Model | LAS, retyped | Title Case: LAS | Title Case: Lemmas | Invalid | Made-up lemmas |
|---|--:|--:|--:|--:|--:|
"""


def scored(gold: list[Sentence], system: list[Sentence]) -> dict[str, float]:
    return score(*("".join(map(word_lines, each)) for each in (gold, system)))


def retyped(sentence: Sentence) -> str:
    own = units(sentence)
    is_spaced = all(unit.space_after for unit in own[:-1] if unit.ends_token)
    return "\n\n" * sentence.opens_paragraph + spell(typeset(own) if is_spaced else own)


def titled(sentence: Sentence) -> Sentence:
    def title(form: str) -> str:
        return form[0].upper() + form[1:]

    inner = {word for token in sentence.multiwords for word in range(token.first, token.last)}
    forms = [form if at in inner else title(form) for at, form in enumerate(sentence.forms)]
    tokens = [token._replace(form=title(token.form)) for token in sentence.multiwords]
    return replace(sentence, forms=forms, multiwords=tokens)


def invalid_share(parser: udserve.Parser, news: str) -> float:
    output = "".join(parser.format("\n\n".join(news.splitlines()[:_NEWS_LINES])))
    command = [VALIDATOR, "--lang", parser.language, "--level", "5", "--max-err", "0"]
    report = subprocess.run(command, input=output, capture_output=True, text=True, check=False)
    said = report.stdout + report.stderr
    failed = set(re.findall(r"Sent (\d+)[^\n]*?\[L\d (?!WARNING)", said, re.IGNORECASE))
    if bool(failed) != bool(report.returncode):
        raise SystemExit(f"cannot read the validator's report: {said[:500]}")
    return len(failed) / output.count("# sent_id")


def made_up_share(parser: udserve.Parser, text: str) -> float | None:
    found = {path.resolve().stem for path in HUNSPELL.glob(f"{parser.language}_*.dic")}
    if not found:
        return None
    lines = text.splitlines()
    pairs = [
        (word.form, str(word.lemma))
        for sentence in parser("\n\n".join(lines[:: len(lines) // _SPOKEN_LINES or 1]))
        for word in sentence.words
        if word.upos in ("NOUN", "VERB", "ADJ") and f"{word.form}{word.lemma}".isalpha()
    ]
    command = ["env", "LC_ALL=C.UTF-8", "hunspell", "-l", "-d", ",".join(sorted(found))]
    words = "\n".join(set(chain(*pairs)))
    unknown = set(subprocess.check_output(command, input=words, encoding="utf-8").split())
    return fmean(lemma in unknown for form, lemma in pairs if form not in unknown)


def row(name: str, recipe: Recipe, data: Path) -> str:
    parser, (gold,) = udserve.load(name), read_treebanks([data / recipe.held_out[0]])
    las = scored(gold, list(parser("".join(map(retyped, gold)))))["LAS"]
    usual, headlines = (
        scored(each, list(parser("".join(map(word_lines, each)), input="conllu")))
        for each in (gold, list(map(titled, gold)))
    )
    changes = " | ".join(f"{headlines[key] - usual[key]:+.1f}" for key in ("LAS", "Lemmas"))
    invalid = invalid_share(parser, read_text(data / f"text/{recipe.language}/ntrex.txt.xz"))
    share = made_up_share(parser, read_text(data / f"text/{recipe.language}/common-voice.txt.xz"))
    made_up = "" if share is None else f"{share:.1%}"
    return f"| {name} | {las:.2f} | {changes} | {invalid:.1%} | {made_up} |\n"


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    data, tables = options.parse_args().data, Tables(ROOT / "trainer/recipes/languages.toml")
    recipes = {name: Recipe.of(tables.settings(name), name) for name in tables.models()}
    rows = [row(name, each, data) for name, each in recipes.items() if each.distillation]
    (ROOT / "docs/ordinary-text.md").write_text(INTRODUCTION + "".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
