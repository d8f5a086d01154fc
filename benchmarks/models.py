"""Times every fast model on one core, and cycles a server through all the models."""

import argparse
import os
from pathlib import Path

import udserve
from clients import Request, running_server
from udserve.store.catalogue import DEFAULT_MODEL, Catalogue
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.tables import Tables
from udserve_trainer.text_files import read_text

RECIPES = Tables(Path(__file__).parents[1] / "trainer/recipes/languages.toml")
_REPEATS = 3


def news(data: Path, name: str) -> str:
    """NTREX has the same news in every language."""
    recipe = Recipe.of(RECIPES.settings(name), name)
    language = "en" if recipe.universal else recipe.language
    return read_text(data / f"text/{language}/ntrex.txt.xz")


def speed(data: Path, names: list[str]) -> None:
    print("| Model | Words/s | Share of en_ewt | First request |\n|---|--:|--:|--:|")
    rates = {}
    with running_server("cpu", b"Hello.") as server:
        for name in names:
            text, query = news(data, name), f"model={name}"
            words = sum(map(len, udserve.load(name)(text, tagger=False, parser=False)))
            first = server.seconds(Request(text[:80].encode(), query))
            seconds = min(server.seconds(Request(text.encode(), query)) for _ in range(_REPEATS))
            rates[name] = words / seconds
            share = rates[name] / rates[DEFAULT_MODEL]
            loading = "" if name == DEFAULT_MODEL else f"{first:.2f} s"
            print(f"| {name} | {round(rates[name], -2):,.0f} | {share:.0%} | {loading} |")


def cycle(data: Path, names: list[str], budget: str) -> None:
    os.environ["UDSERVE_MEMORY_BUDGET"] = budget
    texts = {name: news(data, name)[:1500].encode() for name in names}
    with running_server("cpu", b"Hello.") as server:
        peaks = [max(server.memory("VmHWM"))]
        for _ in range(_REPEATS):
            for name, text in texts.items():
                server.seconds(Request(text, f"model={name}"))
            peaks.append(max(server.memory("VmHWM")))
    shown = ", ".join(f"{peak / 1e6:.0f}" for peak in peaks)
    print(
        f"{len(names)} models in {budget}: the worker's peak MB before and after each round {shown}"
    )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    data = options.parse_args().data
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    names = [entry.name for entry in Catalogue().scan() if not entry.problem]
    names = [name for name in names if name in RECIPES.models()]
    fast = [name for name in names if not name.endswith("-large")]
    speed(data, fast)
    cycle(data, fast, "100MB")
    cycle(data, names, "4GB")


if __name__ == "__main__":
    main()
