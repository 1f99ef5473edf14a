"""Turns the teams suite's results into the tables of docs/comparison.md."""

import re
from dataclasses import dataclass, field

PROGRAMS = {
    "ping_pong": "Ping-pong",
    "ring": "Thread ring",
    "counting": "Counting",
    "fork_join": "Fork-join",
    "fibonacci": "Fibonacci",
    "big": "Big",
    "banking": "Banking",
    "crowd": "Crowd",
}
CONTENDERS = {"gpu": "troupe, GPU", "cpu": "troupe, CPU", "caf": "CAF", "erlang": "Erlang"}
FIGURE = re.compile(r"field\.(\w+)\.(\d+)\.(?:(\w+)_mps|messages)")


@dataclass
class Size:
    """One program at one size, with each contender's millions of messages a second."""

    actors: int
    messages: float = 0
    rates: dict[str, float] = field(default_factory=dict)


Programs = dict[str, list[Size]]


def programs_in(figures: dict[str, float]) -> Programs:
    """The sizes of each program that was run, smallest first."""
    found: dict[str, dict[int, Size]] = {program: {} for program in PROGRAMS}
    for name, value in figures.items():
        if match := FIGURE.fullmatch(name):
            size = found[match[1]].setdefault(int(match[2]), Size(int(match[2])))
            if match[3]:
                size.rates[match[3]] = value
            else:
                size.messages = value
    return {program: [sizes[actors] for actors in sorted(sizes)] for program, sizes in found.items() if sizes}


def rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def crossover(sizes: list[Size], rival: str) -> str:
    """Says from which size on the GPU stays ahead of a rival."""
    met = [size for size in sizes if "gpu" in size.rates and rival in size.rates]
    losses = [at for at, size in enumerate(met) if size.rates["gpu"] <= size.rates[rival]]
    if not met:
        return ""
    if not losses:
        return f"{met[0].actors:,}, the fewest tried"
    if losses[-1] == len(met) - 1:
        return f"loses at {met[-1].actors:,}, the most tried"
    return f"{met[losses[-1] + 1].actors:,}"


def table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [heads, ["---"] + ["---:"] * (len(heads) - 1), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def crossover_table(programs: Programs) -> str:
    rivals = [contender for contender in CONTENDERS if contender != "gpu"]
    rows = [[PROGRAMS[name], *(crossover(sizes, rival) for rival in rivals)] for name, sizes in programs.items()]
    return table(["Actors from which the GPU beats", *(CONTENDERS[rival] for rival in rivals)], rows)


def rate_table(programs: Programs, failed: list[str]) -> str:
    def cell(program: str, size: Size, contender: str) -> str:
        if contender not in size.rates:
            return "failed" if f"field.{program}.{size.actors}.{contender}" in failed else ""
        rate = size.rates[contender]
        return f"**{rounded(rate)}**" if rate == max(size.rates.values()) else rounded(rate)

    rows = [
        [
            PROGRAMS[program] if size is sizes[0] else "",
            f"{size.actors:,}",
            rounded(size.messages / 1e6),
            *(cell(program, size, contender) for contender in CONTENDERS),
        ]
        for program, sizes in programs.items()
        for size in sizes
    ]
    return table(["Million messages a second", "Actors", "Million messages", *CONTENDERS.values()], rows)


def machine(device: str, setup: dict[str, str]) -> str:
    peers = " and ".join(setup[peer] for peer in CONTENDERS if peer in setup) or "no peer"
    return f"Measured on an {device} and {setup['host_threads']} threads of its host ({setup['host']}), with {peers}.\n"
