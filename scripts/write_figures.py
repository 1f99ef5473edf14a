#!/usr/bin/env python3
"""Fills the generated blocks of the README and the docs from the benchmark results and the compiled sources.

A block lies between `<!-- figures: NAME ... -->`, `<!-- comparison: PART -->` or `<!-- file: SOURCE ... -->` and
`<!-- end -->`. A NAME is a figure, or a suite, which stands for all its figures. A PART is `summary` or `rates`.
A SOURCE is a PATH, or PATH#REGION for what lies between each `// begin: REGION` and `// end: REGION` in that file.
New results also redraw the plots, which needs matplotlib 3.7.
With --check nothing is written. The exit status is 1 if a page is left out of date, or has C++ outside these blocks.
"""

import argparse
import re
import sys

import comparison
import figures
import plot_comparison
import plot_headlines
import snippets
from figures import PLOT, ROOT

BLOCK = re.compile(r"(<!-- (figures|comparison|file): (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
CPP_FENCE = re.compile(r"^[ \t>]*(?:```|~~~)+ *(?:cpp|c\+\+|cxx|cuda)(?!\w)", re.MULTILINE | re.IGNORECASE)


def fill(block: re.Match[str]) -> str:
    opening, kind, argument, closing = block.groups()
    if kind == "figures":
        return f"{opening}{figures.table(argument.split())}{closing}"
    if kind == "comparison":
        return f"{opening}{figures.compared(argument)}{closing}"
    return f"{opening}{snippets.fenced(ROOT, argument.split())}{closing}"


def lines_of_inline_cpp(text: str) -> list[int]:
    """Where each block of C++ begins that no source has generated."""
    outside = BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text)
    return [outside.count("\n", 0, fence.start()) + 1 for fence in CPP_FENCE.finditer(outside)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check: bool = parser.parse_args().check
    problems = []
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        text = page.read_text(encoding="utf-8")
        filled = BLOCK.sub(fill, text)
        if filled != text and check:
            problems.append(f"{page.relative_to(ROOT)} is out of date; run scripts/write_figures.py")
        elif filled != text:
            page.write_text(filled, encoding="utf-8")
        problems += [
            f"{page.relative_to(ROOT)}:{line}: no test compiles this C++; move it to tests/manual/, and show it with "
            "<!-- file: PATH#REGION -->"
            for line in lines_of_inline_cpp(text if check else filled)
        ]
    programs = comparison.programs_in(figures.results_of("teams").get("figures", {}))
    if programs and not plot_comparison.is_current(PLOT, programs):
        if check:
            problems.append(f"{PLOT.relative_to(ROOT)} is out of date; run scripts/write_figures.py")
        else:
            plot_comparison.draw(PLOT, programs)
    if not plot_headlines.is_current(plot_headlines.PLOT):
        if check:
            problems.append(f"{plot_headlines.PLOT.relative_to(ROOT)} is out of date; run scripts/write_figures.py")
        else:
            plot_headlines.draw(plot_headlines.PLOT)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
