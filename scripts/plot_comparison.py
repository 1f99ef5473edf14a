"""Draws the plot of docs/comparison.md. Only drawing needs matplotlib; checking does not."""

import hashlib
from pathlib import Path

from comparison import CONTENDERS, PROGRAMS, Programs

# Colours that those who confuse red and green can tell apart, and a marker for print.
STYLES = {"gpu": ("#009E73", "o"), "cpu": ("#0072B2", "s"), "caf": ("#E69F00", "^"), "erlang": ("#CC79A7", "D")}


def fingerprint(programs: Programs) -> str:
    return hashlib.sha256(repr(programs).encode()).hexdigest()


def is_current(path: Path, programs: Programs) -> bool:
    return path.exists() and fingerprint(programs) in path.read_text(encoding="utf-8")


def short(value: float, _position: int) -> str:
    return f"{value / 1e6:g} M" if value >= 1e6 else f"{value / 1e3:g} k" if value >= 1e3 else f"{value:g}"


def draw(path: Path, programs: Programs) -> None:
    from matplotlib import pyplot  # type: ignore[import-not-found, unused-ignore]

    # A fixed salt and no date, so that the same figures give the same file.
    pyplot.rcParams.update({"svg.hashsalt": "troupe", "svg.fonttype": "none", "font.size": 10})
    figure, grid = pyplot.subplots(2, 4, figsize=(11, 6), sharex=True, sharey=True, layout="constrained")
    lines = {}
    for axes, (program, title) in zip(grid.flat, PROGRAMS.items(), strict=True):
        axes.set(title=title, xscale="log", yscale="log", xlim=(1, 4e6), xticks=[1, 1e2, 1e4, 1e6])
        for contender, (colour, marker) in STYLES.items():
            sizes = [size for size in programs.get(program, []) if contender in size.rates]
            if sizes:
                points = [size.actors for size in sizes], [size.rates[contender] for size in sizes]
                (lines[CONTENDERS[contender]],) = axes.plot(*points, color=colour, marker=marker, markersize=4)
        axes.xaxis.set_major_formatter(short)
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.minorticks_off()
        axes.grid(color="0.9")
    figure.supxlabel("Actors")
    figure.supylabel("Million messages a second")
    figure.legend(list(lines.values()), list(lines), loc="outside upper center", ncols=len(lines), frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None, "Identifier": fingerprint(programs)})
