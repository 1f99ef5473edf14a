#!/usr/bin/env python3
"""Fills the generated blocks of the README and the docs from the benchmark results and the compiled examples.

A block lies between `<!-- figures: NAME ... -->` or `<!-- file: PATH -->` and `<!-- end -->`.
A NAME is a figure, or a suite, which stands for all its figures.
With --check nothing is written, and the exit status says whether a page is out of date.
"""

import argparse
import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"(<!-- (figures|file): (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)

# Each figure's description and unit, and the name and description of its baseline.
Row = tuple[str, str, tuple[str, str] | None]
LAUNCH = ("ask.launch_us", "kernel launch and sync")
RUNTIME: dict[str, Row] = {
    "ask.median_us": ("Blocking ask, median", "µs", LAUNCH),
    "ask.p99_us": ("Blocking ask, 99th percentile", "µs", None),
    "ask.p999_us": ("Blocking ask, 99.9th percentile", "µs", None),
    "ask.asio_us": ("`co_await` ask, median", "µs", LAUNCH),
    "ask.parked_us": ("Ask to a parked pool, median", "µs", LAUNCH),
    "tell.one_thread_mps": ("Tells from one thread", "M/s", ("tell.one_core_loop_mps", "a loop on one core")),
    "tell.eight_threads_mps": ("Tells from eight threads, through ports", "M/s", None),
    "tell.eight_batches_mps": ("Tells from eight threads, in batches", "M/s", None),
    "crowd.gps": ("Messages among a million actors", "G/s", ("crowd.one_core_loop_gps", "a loop on one core")),
    "to_host.mps": ("Messages to one host actor", "M/s", ("to_host.asio_post_mps", "`asio::post`")),
    "hot.mps": ("One busy actor", "M/s", ("hot.one_core_loop_mps", "a loop on one core")),
    "ask.beside_hot_p99_us": ("Asks beside it, 99th percentile", "µs", None),
    "ask.beside_hot_max_us": ("Asks beside it, slowest", "µs", None),
    "hop.us": ("One hop between two actors", "µs", ("hop.two_threads_us", "two CPU threads")),
    "spawn.ten_million_ms": ("Spawning ten million actors", "ms", ("spawn.std_vector_ms", "filling a `std::vector`")),
    "actor.overhead_bytes": ("Memory for an actor, beyond its state", "bytes", None),
    "routes.solve_ms": ("Shortest paths, 16 million edges", "ms", ("routes.dijkstra_ms", "Boost.Graph's Dijkstra")),
    "routes.insert_us": ("Adding an edge to the solved graph", "µs", None),
}
FAULTS: dict[str, Row] = {
    "neighbour.worst_wait_ms": (
        "Longest extra wait of a CUDA call beside two busy pools",
        "ms",
        ("neighbour.worst_alone_ms", "with no runtime"),
    ),
    "neighbour.product_us": (
        "A cuBLAS product beside a parked runtime",
        "µs",
        ("neighbour.product_alone_us", "with no runtime"),
    ),
    "neighbour.parked_slowdown": ("The same, over its time alone", "times", None),
    "idle.cpu_percent": (
        "Use of one core by a process with a parked runtime",
        "%",
        ("idle.no_runtime_percent", "with no runtime"),
    ),
    "restart.us": ("From a failing message to the restarted actor's reply", "µs", ("restart.plain_ask_us", "an ask")),
    "timer.late_median_us": ("Lateness of timers, median", "µs", None),
    "timer.late_p99_us": ("Lateness of timers, 99th percentile", "µs", ("timer.asio_late_p99_us", "Asio's timers")),
    "checkpoint.pause_ms": (
        "Longest ask during a checkpoint of 1 GiB",
        "ms",
        ("checkpoint.undisturbed_ms", "with no checkpoint"),
    ),
    "checkpoint.save_ms": ("Saving it", "ms", None),
    "checkpoint.restore_ms": ("Restoring it", "ms", None),
    "soak.billions": ("Messages in the soak", "billion", None),
    "soak.violations": ("Lost, repeated, reordered or corrupted", "messages", None),
}
# Each suite has its results in benches/results/SUITE.json.
SUITES = {"runtime": RUNTIME, "faults": FAULTS}
SUITE_OF = {name: suite for suite, rows in SUITES.items() for name in rows}


def amount(value: float, unit: str) -> str:
    return f"{float(f'{value:.3g}'):,g} {unit}"


def figures(names: list[str]) -> str:
    names = [figure for name in names for figure in SUITES.get(name, [name])]
    results = {
        suite: json.loads((ROOT / f"benches/results/{suite}.json").read_text(encoding="utf-8"))
        for suite in {SUITE_OF[name] for name in names}
    }
    devices = sorted({result["device"] for result in results.values()})
    if len(devices) != 1:
        sys.exit(f"one table cannot hold figures from several devices: {', '.join(devices)}")
    lines = [f"| On an {devices[0]} | troupe | Baseline |", "|---|---|---|"]
    for name in names:
        what, unit, baseline = SUITES[SUITE_OF[name]][name]
        values: dict[str, float] = results[SUITE_OF[name]]["figures"]
        beside = f"{amount(values[baseline[0]], unit)}, {baseline[1]}" if baseline else ""
        lines.append(f"| {what} | {amount(values[name], unit)} | {beside} |")
    return "\n".join(lines) + "\n"


def fill(block: re.Match[str]) -> str:
    opening, kind, argument, closing = block.groups()
    if kind == "figures":
        return f"{opening}{figures(argument.split())}{closing}"
    return f"{opening}```cpp\n{(ROOT / argument).read_text(encoding='utf-8')}```\n{closing}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check: bool = parser.parse_args().check
    stale = False
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        text = page.read_text(encoding="utf-8")
        filled = BLOCK.sub(fill, text)
        if filled != text and check:
            print(f"{page.relative_to(ROOT)} is out of date; run scripts/write_figures.py", file=sys.stderr)
            stale = True
        elif filled != text:
            page.write_text(filled, encoding="utf-8")
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
