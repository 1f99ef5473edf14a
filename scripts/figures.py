"""The docs' tables of figures, from the results of the benchmarks."""

import json
import sys
from pathlib import Path
from typing import Any

import comparison

ROOT = Path(__file__).resolve().parent.parent
PLOT = ROOT / "docs/comparison.svg"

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
GRAPH = ("wave.graph_step_us", "a CUDA graph")
TEAMS: dict[str, Row] = {
    "block.ask_us": ("Ask to a block actor, median", "µs", None),
    "grid.ask_us": ("Ask to a grid actor, median", "µs", ("grid.launch_us", "cooperative launch and sync")),
    "grid.rare_ask_us": ("The same when asks are rare", "µs", None),
    "grid.any_of_many_ask_us": ("The same among many grid actors", "µs", None),
    "wave.tiles_step_us": ("A step of the wave, with an actor for each tile", "µs", GRAPH),
    "wave.grid_step_us": ("A step of the wave, with one grid actor", "µs", GRAPH),
    "wave.graph_of_rounds_step_us": ("The same stencil with no actors, as a graph of rounds", "µs", None),
    "jit.cached_ms": ("Starting a pool compiled at run time, from the cache", "ms", ("jit.cold_ms", "compiling it")),
    "savina.cpu_vs_caf": ("Speed of the CPU back end on Savina, over CAF's", "times", None),
    "crowd.gpu_vs_caf": ("Speed of the GPU with a million actors, over CAF's", "times", None),
}
STORAGE: dict[str, Row] = {
    "load.gbps": ("Loading 128 tensors of 32 MiB", "GB/s", ("load.python_gbps", "Python's `safetensors`")),
    "load.first_gbps": ("The same, the first time", "GB/s", ("load.plain_reads_gbps", "plain reads on all cores")),
    "load.cast_gbps": ("The same, from F32 to BF16", "GB/s", None),
    "load.small_gbps": (
        "Loading 20,000 tensors of 32 KiB",
        "GB/s",
        ("load.small_python_gbps", "Python's `safetensors`"),
    ),
    "load.ask_beside_us": ("Asks beside a load, median", "µs", ("load.ask_alone_us", "with no load")),
    "load.ask_beside_p99_us": ("Asks beside a load, 99th percentile", "µs", ("load.ask_alone_p99_us", "with no load")),
    "load.cold_gbps": ("Loading a file that is not cached", "GB/s", ("load.disk_gbps", "plain reads")),
    "load.host_mib": ("Host memory for loading 40 GB", "MiB", None),
    "read.hit_us": ("An actor's read of 4 KiB from the cache", "µs", ("read.bare_ask_us", "an empty ask")),
    "read.hit_p99_us": ("The same, 99th percentile", "µs", None),
    "read.hit_beside_load_p99_us": ("The same during loads", "µs", None),
    "read.miss_us": ("Such a read from the host", "µs", None),
    "read.long_hit_gbps": ("A long read from the cache", "GB/s", ("read.long_miss_gbps", "from the host")),
}
TORCH = "PyTorch's CUDA graph"
TENSOR: dict[str, Row] = {
    "op.us": ("Adding 1,024 floats", "µs", ("op.launch_us", "kernel launch and sync")),
    "chain.us": ("8 linear layers of 512 with relu, one row", "µs", ("chain.torch_graph_us", TORCH)),
    "chain.vs_cublaslt_graph": ("Its speed, over that of cuBLASLt in a CUDA graph", "times", None),
    "embed.us": ("all-MiniLM-L6-v2 on 32 tokens", "µs", ("embed.torch_graph_us", TORCH)),
    **{
        f"matmul.{size}_{key}": (f"Product of bf16 squares of {size}", unit, (f"matmul.{size}_cublas_{key}", "cuBLAS"))
        for sizes, key, unit in [((128, 256, 512, 1024), "us", "µs"), ((4096, 8192), "tflops", "TFLOP/s")]
        for size in sizes
    },
    **{
        f"stream.{op}_gbps": (f"{what} 1 GiB", "GB/s", ("stream.copy_gbps", "a copy"))
        for op, what in {"add": "Adding to", "exp": "`exp` of", "sum": "Summing", "transpose": "Transposing"}.items()
    },
}
PROFILER: dict[str, Row] = {
    "counters.crowd_gps": ("Messages among a million actors", "G/s", ("counters.bare_crowd_gps", "with no counters")),
    "trace.ask_us": ("Blocking ask during a trace, median", "µs", ("trace.untraced_ask_us", "with none")),
    "occupancy.error_points": ("Difference from the occupancy that `ncu` finds", "points", None),
    "bandwidth.error_percent": ("Difference from its bandwidth", "%", None),
}
KEYED: dict[str, Row] = {
    "keyed.start_mps": ("Starting a million keyed actors", "M/s", None),
    "keyed.tell_mps": ("Tells by key from one thread", "M/s", ("keyed.unordered_map_mps", "a `std::unordered_map`")),
    "keyed.patterned_vs_random": ("That rate for keys with a pattern, over random ones", "times", None),
    "keyed.ask_us": ("Blocking ask by key, median", "µs", None),
    "keyed.bytes": ("Memory for a keyed actor of 16 bytes", "bytes", None),
}
SERVICE: dict[str, Row] = {
    **{
        f"monitor.{key}": (what, unit, (f"monitor.plain_{key}", "a sharded hash map"))
        for key, what, unit in [
            ("events_mps", "Events that `monitor` answers", "M/s"),
            ("median_us", "An answer at 100,000 events a second, median", "µs"),
            ("p99_us", "The same, 99th percentile", "µs"),
            ("p999_us", "The same, 99.9th percentile", "µs"),
        ]
    },
    "bridge.asks_per_s": ("Asks over the bridge, 256 in flight", "a second", ("bridge.bare_per_s", "bare NATS")),
    "bridge.asks_per_s_at_16": ("The same, 16 in flight", "a second", ("bridge.bare_per_s_at_16", "bare NATS")),
    "bridge.asks_per_s_at_1": ("The same, one at a time", "a second", ("bridge.bare_per_s_at_1", "bare NATS")),
    "bridge.durable_tells_per_s": ("Durable tells that reach the state", "a second", None),
}
WEBGPU: dict[str, Row] = {
    "stream.webgpu_gbps": ("Adding to 1 GiB", "GB/s", ("stream.cuda_gbps", "the CUDA back end")),
    "matmul.f32_tflops": ("Product of F32 squares of 4096", "TFLOP/s", ("matmul.cuda_tflops", "the CUDA back end")),
    "op.webgpu_us": ("Adding 1,024 floats", "µs", ("op.cuda_us", "the CUDA back end")),
}
# Each suite has its results in benches/results/SUITE.json.
SUITES = {
    "runtime": RUNTIME,
    "faults": FAULTS,
    "teams": TEAMS,
    "storage": STORAGE,
    "tensor": TENSOR,
    "profiler": PROFILER,
    "keyed": KEYED,
    "service": SERVICE,
    "webgpu": WEBGPU,
}
SUITE_OF = {name: suite for suite, rows in SUITES.items() for name in rows}


def amount(value: float, unit: str) -> str:
    return f"{float(f'{value:.3g}'):,.10g} {unit}"


def results_of(suite: str) -> dict[str, Any]:
    """Empty if the suite has not been run."""
    path = ROOT / f"benches/results/{suite}.json"
    return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}


def unmeasured(suite: str) -> str:
    return f"These figures come from `make bench SUITE={suite}` on a GPU, and none are recorded.\n"


def table(names: list[str]) -> str:
    names = [figure for name in names for figure in SUITES.get(name, [name])]
    results = {SUITE_OF[name]: results_of(SUITE_OF[name]) for name in names}
    if missing := [suite for suite, result in results.items() if not result]:
        return unmeasured(missing[0])
    devices = sorted({result["device"] for result in results.values()})
    if len(devices) != 1:
        sys.exit(f"one table cannot hold figures from several devices: {', '.join(devices)}")
    lines = [f"| On an {devices[0]} | troupe | Baseline |", "|---|---|---|"]
    for name in names:
        what, unit, baseline = SUITES[SUITE_OF[name]][name]
        values: dict[str, float] = results[SUITE_OF[name]].get("figures", {})
        if name not in values:
            lines.append(f"| {what} | not measured | |")
            continue
        beside = f"{amount(values[baseline[0]], unit)}, {baseline[1]}" if baseline and baseline[0] in values else ""
        lines.append(f"| {what} | {amount(values[name], unit)} | {beside} |")
    return "\n".join(lines) + "\n"


def compared(part: str) -> str:
    results = results_of("teams")
    programs = comparison.programs_in(results.get("figures", {}))
    if not programs:
        return unmeasured("teams")
    if part == "rates":
        return comparison.rate_table(programs, list(results.get("failures", {})))
    plot = f"![Messages a second against the number of actors, for each program and runtime]({PLOT.name})\n"
    machine = comparison.machine(results["device"], results["setup"])
    return "\n".join([machine, plot, comparison.crossover_table(programs)])
