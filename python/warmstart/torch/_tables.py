"""Checks a call's tensors, and arranges them as tables with a row for each of the batch."""

from __future__ import annotations

import math

import torch
from torch import Tensor

# The weights of the true literals and of the false ones, the evidence, and the roots.
Tables = tuple[Tensor, Tensor | None, Tensor | None, Tensor | None]

_TABLE_COUNTS = {"logits": 1, "probabilities": 1, "log_weights": 2, "weights": 2}
_FLOATS = (torch.float32, torch.float64)
_HALVES = (torch.float16, torch.bfloat16)
_SIGNED = (torch.int8, torch.int16, torch.int32, torch.int64)


def count_tables(input: str) -> int:
    """How many tensors of weights this kind of input comes in."""
    if input not in _TABLE_COUNTS:
        kinds = ", ".join(map(repr, _TABLE_COUNTS))
        raise ValueError(f"expected input to be one of {kinds}, got {input!r}")
    return _TABLE_COUNTS[input]


def expect_tensor(name: str, value: object) -> None:
    if not isinstance(value, Tensor):
        raise TypeError(f"expected {name} to be a tensor, got {type(value).__name__}")


def _check_place(name: str, tensor: Tensor, weights: Tensor) -> None:
    if tensor.layout != torch.strided or tensor.is_nested:
        kind = "a nested one" if tensor.is_nested else f"the layout {tensor.layout}"
        raise TypeError(f"expected {name} to be a dense tensor, got {kind}")
    if tensor is not weights and tensor.device != weights.device:
        raise ValueError(
            f"expected {name} on {weights.device}, as the weights are, got {tensor.device}"
        )


def _check_columns(name: str, tensor: Tensor, variables: int) -> None:
    if tensor.ndim == 0 or tensor.shape[-1] != variables:
        raise ValueError(
            f"expected {name} of shape (..., {variables}), with a column for each variable, "
            f"got {tuple(tensor.shape)}"
        )


def _as_floats(name: str, tensor: Tensor) -> Tensor:
    if tensor.dtype in _FLOATS:
        return tensor
    if (
        tensor.dtype in _HALVES
        and not tensor.is_meta
        and torch.is_autocast_enabled(tensor.device.type)
    ):
        return tensor.float()
    raise TypeError(
        f"expected {name} of torch.float32 or torch.float64, or of a 16-bit float under autocast, "
        f"got {tensor.dtype}"
    )


def _as_evidence(evidence: Tensor) -> Tensor:
    if evidence.dtype not in _SIGNED:
        raise TypeError(
            "expected evidence of a signed integer type, with 1 for true, -1 for false and 0 for "
            f"not known, got {evidence.dtype}"
        )
    return evidence if evidence.dtype == torch.int8 else evidence.sign().to(torch.int8)


def _as_roots(root: Tensor, roots: int) -> Tensor:
    if root.dtype not in _SIGNED and root.dtype != torch.uint8:
        raise TypeError(f"expected root of an integer type, got {root.dtype}")
    # Narrowing must not wrap a number that names no root around to one that does.
    return (root.clamp(-1, roots) if root.dtype == torch.int64 else root).to(torch.int32)


def _broadcast(shapes: dict[str, torch.Size]) -> tuple[int, ...]:
    first, *others = shapes.values()
    if all(shape == first for shape in others):
        return first
    try:
        return tuple(torch.broadcast_shapes(first, *others))  # type: ignore[no-untyped-call]
    except (RuntimeError, ValueError):
        given = ", ".join(f"{tuple(shape)} for {name}" for name, shape in shapes.items())
        raise ValueError(f"expected batch shapes that broadcast, got {given}") from None


def _flatten(tensor: Tensor, batch: tuple[int, ...], *columns: int) -> Tensor:
    """A view wherever strides can describe one, and otherwise a copy."""
    if tensor.shape != (*batch, *columns):
        tensor = tensor.expand((*batch, *columns))
    return tensor if len(batch) == 1 else tensor.reshape(math.prod(batch), *columns)


def arrange(
    variables: int,
    roots: int,
    input: str,
    weights: Tensor,
    weights_false: Tensor | None,
    evidence: Tensor | None,
    root: Tensor | None,
) -> tuple[tuple[int, ...], Tables]:
    """The batch's shape, and the tables."""
    if (weights_false is None) != (count_tables(input) == 1):
        wanted = "weights and weights_false" if weights_false is None else "no weights_false"
        raise TypeError(f"expected {wanted}, since the input is {input!r}")
    if not (weights.is_cuda or weights.is_cpu or weights.is_meta):
        raise ValueError(f"expected weights on the CPU or a CUDA device, got {weights.device}")

    _check_place("weights", weights, weights)
    _check_columns("weights", weights, variables)
    weights = _as_floats("weights", weights)
    if weights_false is not None:
        _check_place("weights_false", weights_false, weights)
        _check_columns("weights_false", weights_false, variables)
        weights_false = _as_floats("weights_false", weights_false)
        if weights_false.dtype != weights.dtype:
            raise TypeError(
                f"expected weights_false of {weights.dtype}, as the weights are, "
                f"got {weights_false.dtype}"
            )

    # The usual call of a training step needs no more.
    shape = weights.shape
    if (
        len(shape) == 2
        and evidence is None
        and root is None
        and (weights_false is None or weights_false.shape == shape)
    ):
        return (shape[0],), (weights, weights_false, None, None)

    shapes = {"weights": shape[:-1]}
    if weights_false is not None:
        shapes["weights_false"] = weights_false.shape[:-1]
    if evidence is not None:
        _check_place("evidence", evidence, weights)
        _check_columns("evidence", evidence, variables)
        evidence = _as_evidence(evidence)
        shapes["evidence"] = evidence.shape[:-1]
    if root is not None:
        _check_place("root", root, weights)
        root = _as_roots(root, roots)
        shapes["root"] = root.shape

    batch = _broadcast(shapes)
    return batch, (
        _flatten(weights, batch, variables),
        None if weights_false is None else _flatten(weights_false, batch, variables),
        None if evidence is None else _flatten(evidence, batch, variables),
        None if root is None else _flatten(root, batch),
    )
