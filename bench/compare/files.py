"""Finding circuit files, and unpacking them for the peers, which read only plain text."""

from __future__ import annotations

import gzip
import lzma
import shutil
from pathlib import Path

FORMATS = (".nnf", ".sdd")
PACKINGS = (".xz", ".gz")


def plain_name(path: Path) -> str:
    return path.stem if path.suffix in PACKINGS else path.name


def find(paths: list[Path]) -> list[Path]:
    """The files that are named, and the circuits in the folders that are."""
    found = []
    for path in paths:
        if path.is_dir():
            found += [file for file in sorted(path.iterdir()) if plain_name(file).endswith(FORMATS)]
        else:
            found.append(path)
    return found


def vtree_of(path: Path) -> Path:
    return path.with_name(plain_name(path)).with_suffix(".vtree")


def unpack(path: Path, folder: Path) -> Path:
    """The file itself if it is plain, and otherwise a plain copy in `folder`, with any vtree."""
    if path.suffix not in PACKINGS:
        return path

    plain = folder / plain_name(path)
    with lzma.open(path) if path.suffix == ".xz" else gzip.open(path) as source:
        plain.write_bytes(source.read())
    if vtree_of(path).exists():
        shutil.copyfile(vtree_of(path), vtree_of(plain))
    return plain


def format_of(path: Path) -> str:
    """Of a plain file: "sdd", "c2d" or "d4"."""
    with path.open(errors="replace") as lines:
        words = (line.split()[0] for line in lines if line.strip() and line[0] != "c")
        return {"sdd": "sdd", "nnf": "c2d"}.get(next(words, ""), "d4")
