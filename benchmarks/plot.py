"""Draws accuracy against speed. Usage: plot.py FILE < JSON of {system: [words a second, LAS]}."""

import json
import sys

import matplotlib.pyplot as plt
from matplotlib.ticker import NullFormatter, StrMethodFormatter

# LAS from raw text on the EWT test set, as each system's authors give it.
PUBLISHED = {"UDPipe 2, UD 2.17": 89.91, "UDPipe 2, UD 2.15": 89.14, "Stanza, UD 2.12": 86.77}


def main(path: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "udserve"})
    figure, axes = plt.subplots(figsize=(7, 4.4), layout="constrained")
    for name, las in PUBLISHED.items():
        axes.axhline(las, color="0.6", linestyle="--", linewidth=0.8)
        label = f"{name}: {las} (published; speed not measured)"
        axes.text(0.01, las + 0.08, label, transform=axes.get_yaxis_transform(), c="0.35", size=8)
    for name, point in json.load(sys.stdin).items():
        axes.scatter(*point, color="C0" if name.startswith("udserve") else "C1", zorder=3)
        axes.annotate(name, point, (0, -15), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Words a second", ylabel="LAS from raw text, EWT test set")
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    axes.margins(0.2, 0.12)
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
