#!/usr/bin/env python3
"""Checks that the library's includes follow its layers. Prints each breach, and exits with 1 if there is any."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ("kernels", "core", "backends", "actors")
BACK_ENDS = {"cpu", "cuda", "webgpu"}

# kernels/ must compile under NVRTC, which has only what libcu++ can stand in for.
KERNEL_HEADERS = {"chrono", "cstddef", "cstdint", "cstring", "type_traits", "cooperative_groups.h"}
# These may appear in kernels/ only in the #else of an #ifdef __CUDA_ARCH__, or under its negation.
KERNEL_HOST_HEADERS = {"thread"}

CUDA_HEADER = re.compile(r"cuda|cooperative_groups|nvrtc|cufile|cupti|nvml")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def includes(text: str) -> Iterator[tuple[int, str, bool]]:
    """Yields the line number and header of each include (a quoted one keeps its quote), and if it is host-only."""
    sides: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.startswith("#if"):
            known = {"#ifdef __CUDA_ARCH__": "device", "#ifndef __CUDA_ARCH__": "host"}
            sides.append(known.get(line.strip(), "both"))
        elif line.startswith("#else"):
            sides[-1] = {"device": "host", "host": "device"}.get(sides[-1], "both")
        elif line.startswith("#endif"):
            sides.pop()
        elif match := INCLUDE.match(line):
            yield number, match[1].replace("<", "") + match[2], "host" in sides


def breach(file: tuple[str, ...], header: str, host_only: bool) -> str | None:
    """Why the file at that path under src/troupe must not include that header, if so."""
    layer = file[0]
    parts = tuple(header.split("/"))
    if header.startswith('"'):
        return "the library includes by full path, as <troupe/...>"
    if parts[0] == "troupe":
        if parts[1] not in LAYERS[: LAYERS.index(layer) + 1]:
            return f"{layer}/ may include only from itself and the layers beneath it"
        # A built-in actor's pool is compiled once for each back end, and takes that one's routines.
        own_routines = file[-1] == "pool.hpp" and parts[1:3] == file[:2]
        # On WebGPU the pools run on the CPU.
        allowed = {*file, "cpu"} if "webgpu" in file else set(file)
        if not own_routines and not BACK_ENDS.intersection(parts) <= allowed:
            return "a back end's internals are for that back end's folders alone"
    elif layer == "kernels":
        if not (header in KERNEL_HEADERS or parts[0] == "cuda" or (host_only and header in KERNEL_HOST_HEADERS)):
            return "it is not among the headers listed for kernels/"
    elif CUDA_HEADER.match(header) and "cuda" not in file:
        return "CUDA's headers belong in a cuda/ folder"
    elif header in {"wgpu.h", "webgpu.h"} and "webgpu" not in file:
        return "wgpu-native is optional, and for the webgpu/ folders alone"
    elif parts[0] in {"nats", "nats.h"} and file[:2] != ("actors", "bridge"):
        return "libnats is optional, and for the bridge alone"
    return None


def breaches(root: Path) -> Iterator[str]:
    library = root / "src/troupe"
    for path in sorted(path for path in library.rglob("*") if path.suffix in {".hpp", ".cpp", ".cu", ".cuh"}):
        file = path.relative_to(library).parts
        if file[0] not in LAYERS:
            yield f"{path.relative_to(root)}: it is in no layer"
            continue
        for number, header, host_only in includes(path.read_text(encoding="utf-8")):
            if reason := breach(file, header, host_only):
                yield f"{path.relative_to(root)}:{number}: {header}: {reason}"


if __name__ == "__main__":
    found = list(breaches(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent))
    print("\n".join(found) or "includes follow the layers")
    sys.exit(1 if found else 0)
