"""Draws the README's plot: troupe's speed over each baseline's. Only drawing needs matplotlib; checking does not."""

import hashlib
from pathlib import Path

from figures import ROOT, results_of

PLOT = ROOT / "docs/headlines.svg"
# The label, the suite, and the two figures whose quotient is above 1 if troupe is faster.
ROWS = [
    ("Messages among a million actors / one core", "runtime", "crowd.gps", "crowd.one_core_loop_gps"),
    ("Shortest paths / Dijkstra on one core", "runtime", "routes.dijkstra_ms", "routes.solve_ms"),
    ("Loading a model / Python's safetensors", "storage", "load.gbps", "load.python_gbps"),
    ("An ask / a kernel launch", "runtime", "ask.launch_us", "ask.median_us"),
    ("8 small layers / PyTorch's CUDA graph", "tensor", "chain.torch_graph_us", "chain.us"),
    ("A small transformer / PyTorch's CUDA graph", "tensor", "embed.torch_graph_us", "embed.us"),
    ("A large product / cuBLAS", "tensor", "matmul.8192_tflops", "matmul.8192_cublas_tflops"),
    ("One hop / two CPU threads", "runtime", "hop.two_threads_us", "hop.us"),
    ("One busy actor / one core", "runtime", "hot.mps", "hot.one_core_loop_mps"),
]


def ratios() -> dict[str, float]:
    found = {}
    for label, suite, over, under in ROWS:
        values: dict[str, float] = results_of(suite).get("figures", {})
        if over in values and under in values:
            found[label] = values[over] / values[under]
    return found


def fingerprint() -> str:
    return hashlib.sha256(repr(ratios()).encode()).hexdigest()


def is_current(path: Path) -> bool:
    return path.exists() and fingerprint() in path.read_text(encoding="utf-8")


def draw(path: Path) -> None:
    from matplotlib import pyplot  # type: ignore[import-not-found, unused-ignore]

    # A fixed salt and no date, so that the same figures give the same file.
    pyplot.rcParams.update({"svg.hashsalt": "troupe", "svg.fonttype": "none", "font.size": 10})
    figure, axes = pyplot.subplots(figsize=(8.5, 3.4), layout="constrained")
    found = ratios()
    colours = ["#009E73" if ratio >= 1 else "#E69F00" for ratio in found.values()]
    bars = axes.barh(list(found), [ratio - 1 for ratio in found.values()], left=1, color=colours, height=0.6)
    axes.bar_label(bars, [f"{float(f'{ratio:.2g}'):g}\N{MULTIPLICATION SIGN}" for ratio in found.values()], padding=4)
    axes.set(xscale="log", xlim=(1 / 300, 300), xlabel="troupe's speed over the baseline's")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.axvline(1, color="0.3", linewidth=0.8)
    axes.invert_yaxis()
    axes.minorticks_off()
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None, "Identifier": fingerprint()})
