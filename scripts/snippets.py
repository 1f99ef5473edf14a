"""Code for the docs, taken from the sources that the tests compile and run."""

import re
import sys
import textwrap
from pathlib import Path

MARK = re.compile(r"\s*(?://|#) (begin|end): (\S+)\s*")


def pieces_of(path: Path, name: str) -> list[str]:
    """What lies between each `// begin: NAME` and its `// end: NAME`, dedented, without the marks of other regions."""
    pieces: list[str] = []
    inside = False
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(keepends=True), 1):
        mark = MARK.fullmatch(line)
        if mark and mark[2] == name:
            if inside == (mark[1] == "begin"):
                sys.exit(f"{path}:{number}: the region {name} {'has already begun' if inside else 'has not begun'}")
            inside = not inside
            if inside:
                pieces.append("")
        elif inside and not mark:
            pieces[-1] += line
    if inside:
        sys.exit(f"{path}: the region {name} lacks its `// end: {name}`")
    if not pieces or not all(piece.strip() for piece in pieces):
        sys.exit(f"{path}: the region {name} is missing or empty")
    return [textwrap.dedent(piece) for piece in pieces]


def fenced(root: Path, sources: list[str]) -> str:
    """One block of code. Each source is a PATH or a PATH#NAME, and a blank line parts them and a region's pieces."""
    pieces: list[str] = []
    language = "cpp"
    for source in sources:
        file, _, name = source.partition("#")
        path = root / file
        if not path.is_file():
            sys.exit(f"{path}: a page shows this file, which is missing")
        pieces += pieces_of(path, name) if name else [path.read_text(encoding="utf-8")]
        if path.suffix == ".py":
            language = "python"
    code = "\n".join(pieces)
    return f"```{language}\n{code}```\n"
