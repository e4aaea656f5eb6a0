"""Kernels' signatures: parameter lists, as C spells them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _dlpack, _native
from ._errors import InvalidError

# Plain `long` is left out: it has 64 bits in CUDA C on Linux, but not in every language.
_C_TYPES = {
    "char": "int8",
    "signed char": "int8",
    "unsigned char": "uint8",
    "short": "int16",
    "unsigned short": "uint16",
    "int": "int32",
    "unsigned": "uint32",
    "unsigned int": "uint32",
    "long long": "int64",
    "unsigned long long": "uint64",
    "size_t": "uint64",
    "half": "float16",
    "__half": "float16",
    "__nv_bfloat16": "bfloat16",
    "float": "float32",
    "double": "float64",
}
_TYPE_WORDS = {word for name in _C_TYPES for word in name.split()}
_SIZED_TYPE = re.compile(r"bool|(u?int|b?float|complex)\d+\w*")
_NAME = re.compile(r"[A-Za-z_]\w*")
_IGNORED = ("__restrict__", "__restrict", "restrict", "volatile")


@dataclass(frozen=True)
class Parameter:
    """What a signature says of one parameter. `access` is None for a value."""

    label: str
    dtype: np.dtype[Any] | None
    access: int | None


def _parse(text: str, place: int) -> Parameter | None:
    before, star, after = text.partition("*")
    words = [word for word in before.split() if word not in _IGNORED]
    names = [word for word in after.split() if word not in (*_IGNORED, "const")]

    # Only a `const` before the star is about what a pointer points at.
    is_const, is_out = "const" in words, words[:1] == ["out"]
    words = [word for word in words[is_out:] if word != "const"]
    if not star and len(words) > 1 and words[-1] not in _TYPE_WORDS:
        names = [words.pop()]
    if (is_out and (is_const or not star)) or len(names) > 1:
        return None
    if names and not _NAME.fullmatch(names[0]):
        return None

    spelling = " ".join(words)
    spelling = _C_TYPES.get(spelling, spelling.removesuffix("_t"))
    if spelling != "void" and not _SIZED_TYPE.fullmatch(spelling):
        return None
    try:
        dtype = None if spelling == "void" else _dlpack.dtype_named(spelling)
    except TypeError:
        return None

    written = _native.ARG_OVERWRITE if is_out else _native.ARG_WRITE
    access = _native.ARG_READ if is_const else written
    label = f"`{names[0]}`" if names else f"argument {place}"
    return Parameter(label, dtype, access if star else None)


def parse_signature(signature: str) -> list[Parameter]:
    parameters = []
    for place, text in enumerate(signature.split(",") if signature.strip() else []):
        parameter = _parse(text, place)
        if parameter is None:
            raise InvalidError(
                "expected each parameter of the signature to be like 'const float *x', "
                f"'out uint8 *y' or 'int64 n', but got {text.strip()!r}"
            )
        parameters.append(parameter)
    return parameters
