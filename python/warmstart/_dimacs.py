"""Formulas in conjunctive normal form, and their DIMACS files."""

from __future__ import annotations

import codecs
import gzip
import io
import lzma
import operator
import os
import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import SupportsIndex

from . import _native
from ._errors import (
    BadInputError,
    FileError,
    InvalidError,
    MissingFileError,
    OverLimitError,
    PathLike,
    UnsupportedError,
)

_HEADER = re.compile(r"p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})")
_LITERAL = re.compile(r"[-+]?[0-9]{1,18}")

_DECOMPRESSORS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
}
_OTHER_PACKINGS = {b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bzip2", b"PK\x03\x04": "zip"}

# As for a circuit's file: text that grows beyond this is a compression bomb.
_FREE_EXPANSION_BYTES = 32 << 20
_MAX_EXPANSION = 200
_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Formula:
    """No clause repeats a variable, and each is sorted."""

    variables: int
    clauses: list[tuple[int, ...]]

    def to_dimacs(self) -> bytes:
        lines = (" ".join(map(str, (*clause, 0))) + "\n" for clause in self.clauses)
        return f"p cnf {self.variables} {len(self.clauses)}\n{''.join(lines)}".encode()


def make_formula(clauses: Iterable[Iterable[SupportsIndex]], variables: int | None) -> Formula:
    """Drops what is always true, which not every compiler accepts."""
    kept, largest = [], 0
    for place, clause in enumerate(clauses, 1):
        if not isinstance(clause, Iterable):
            raise TypeError(f"expected clause {place} to be a list of literals, but got {clause!r}")
        literals = set(map(operator.index, clause))
        if 0 in literals:
            raise InvalidError(f"clause {place} holds 0, but variables count from 1")
        largest = max([largest, *map(abs, literals)])
        if not any(-literal in literals for literal in literals):
            kept.append(tuple(sorted(literals, key=abs)))

    variables = largest if variables is None else operator.index(variables)
    if variables < largest:
        raise InvalidError(f"expected `variables` to be at least {largest}, but got {variables}")
    if variables > _native.MAX_VARIABLES:
        raise OverLimitError(f"{variables} variables are past the limit of {_native.MAX_VARIABLES}")
    return Formula(variables, kept)


def _decompress(name: str, data: bytes) -> bytes:
    for magic, packing in _OTHER_PACKINGS.items():
        if data.startswith(magic):
            raise UnsupportedError(f"{name}: a CNF may use gzip or xz, but this uses {packing}")
    magic = next(filter(data.startswith, _DECOMPRESSORS), b"")
    if not magic:
        return data

    limit = _FREE_EXPANSION_BYTES + _MAX_EXPANSION * len(data)
    text = io.BytesIO()
    try:
        with _DECOMPRESSORS[magic](io.BytesIO(data)) as stream:
            while text.tell() <= limit and (chunk := stream.read(_CHUNK_BYTES)):
                text.write(chunk)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise BadInputError(f"{name}: cannot decompress it: {error}") from None
    if text.tell() > limit:
        raise OverLimitError(
            f"{name}: its {len(data)} bytes expand past the limit of {limit}; if that is meant, "
            "decompress the file first"
        )
    return text.getvalue()


def _read_lines(path: PathLike) -> Iterable[str]:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        raise kind(f"cannot read {os.fspath(path)}: {error.strerror}") from None

    data = _decompress(os.fspath(path), data)
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(io.BytesIO(data), "utf-16" if is_utf16 else "utf-8-sig", "replace")


class _Reader:
    def __init__(self, name: str) -> None:
        self.name = name
        self.line = 0
        self.header: tuple[int, int] | None = None
        self.clauses: list[list[int]] = []
        self.open_clause: list[int] = []
        self.shown: set[int] | None = None

    def refusal(self, cause: str) -> BadInputError:
        return BadInputError(f"{self.name}:{max(self.line, 1)}: {cause}")

    def literals(self, words: list[str]) -> list[int]:
        for word in words:
            if not _LITERAL.fullmatch(word):
                raise self.refusal(f"expected a literal, but found {word[:40]!r}")
        return list(map(int, words))

    def show(self, words: list[str]) -> None:
        if self.shown is None:
            self.shown = set()
        self.shown.update(self.literals(words))

    def read_line(self, line: str) -> None:
        words = line.split()
        if words[:3] == ["c", "p", "show"]:
            self.show(words[3:])
        elif words[:2] == ["c", "ind"] and words[2:] and all(map(_LITERAL.fullmatch, words[2:])):
            self.show(words[2:])
        elif not words or words[0][0] == "c" or words[0] == "w":
            return
        elif self.header is None:
            match = _HEADER.fullmatch(" ".join(words))
            if not match:
                raise self.refusal(f"expected 'p cnf VARIABLES CLAUSES', but found {line[:40]!r}")
            self.header = int(match[1]), int(match[2])
        else:
            for literal in self.literals(words):
                if abs(literal) > self.header[0]:
                    raise self.refusal(
                        f"literal {literal} is past the header's {self.header[0]} variables"
                    )
                if literal:
                    self.open_clause.append(literal)
                else:
                    self.clauses.append(self.open_clause)
                    self.open_clause = []

    def finish(self) -> int:
        if self.header is None:
            raise self.refusal("expected 'p cnf VARIABLES CLAUSES', but the file has ended")
        variables, clauses = self.header
        if self.open_clause:
            raise self.refusal("expected the last clause to end in 0; is the file cut short?")
        if len(self.clauses) != clauses:
            raise self.refusal(
                f"the header says {clauses} clauses, but there are {len(self.clauses)}"
            )
        if self.shown is not None and sum(0 < v <= variables for v in self.shown) < variables:
            raise UnsupportedError(
                f"{self.name}: its 'c p show' or 'c ind' lines ask for a projection, but a circuit "
                "covers every variable; remove them to compile the whole formula"
            )
        return variables


def read_formula(path: PathLike, variables: int | None) -> Formula:
    """Reads a DIMACS file, and passes over any weights in it."""
    reader = _Reader(os.fspath(path))
    for line in map(str.strip, _read_lines(path)):
        reader.line += 1
        if line == "%":  # SATLIB's files end so.
            break
        reader.read_line(line)
    declared = reader.finish()
    return make_formula(reader.clauses, declared if variables is None else variables)
