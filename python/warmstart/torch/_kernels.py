"""The private operators that do the work, on tables that _tables.py has checked and arranged."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from warmstart._plan import Purpose
from warmstart.torch import _plans
from warmstart.torch._plans import Plans, Table

LIBRARY = torch.library.Library("warmstart", "DEF")  # type: ignore[no-untyped-call]


def register(schema: str, function: Callable[..., Any], *dispatch_keys: str) -> str:
    """Defines an operator, and gives its qualified name."""
    name = LIBRARY.define(schema, tags=(torch.Tag.pt2_compliant_tag,))  # type: ignore[no-untyped-call]
    for dispatch_key in dispatch_keys:
        LIBRARY.impl(name, function, dispatch_key)  # type: ignore[no-untyped-call]
    return f"warmstart::{name}"


def _table(tensor: Tensor | None) -> Table:
    if tensor is None:
        return None
    strides = tensor.stride()
    return tensor.data_ptr(), strides[0], strides[1] if len(strides) > 1 else 1


def _split(gradients: Tensor) -> tuple[Table, Table]:
    """The tables of the true literals' gradients and of the false ones'."""
    tables, rows, variables = gradients.shape
    true = gradients.data_ptr()
    false = true + rows * variables * gradients.itemsize
    return true if tables else None, false if tables > 1 else None


def _new_gradients(weights: Tensor, weights_false: Tensor | None, wanted: bool) -> Tensor:
    """One tensor holds both tables, so that one kernel can scale them."""
    tables = (1 if weights_false is None else 2) if wanted else 0
    return weights.new_empty((tables, *weights.shape))


def evaluate(
    plans: Plans,
    input: str,
    weights: Tensor,
    weights_false: Tensor | None,
    evidence: Tensor | None,
    root: Tensor | None,
    with_gradients: bool,
    *,
    run: bool = True,
) -> tuple[Tensor, Tensor]:
    """log Z, and if asked, its gradients for an upstream gradient of 1."""
    rows = weights.shape[0]
    log_z = weights.new_empty(rows if plans.gives_one_root(root) else (rows, plans.roots))
    gradients = _new_gradients(weights, weights_false, with_gradients)
    if run and rows:
        purpose: Purpose = "gradients" if with_gradients else "values"
        given = map(_table, (weights, weights_false, evidence, root))
        plans.evaluate(
            purpose, input, weights, *given, None, log_z.data_ptr(), None, *_split(gradients)
        )
    return log_z, gradients


def _pull_back(
    plans: Plans,
    input: str,
    weights: Tensor,
    weights_false: Tensor | None,
    evidence: Tensor | None,
    root: Tensor | None,
    upstream: Tensor,
    *,
    run: bool = True,
) -> Tensor:
    """The sum of the roots' gradients, each times its upstream gradient."""
    gradients = _new_gradients(weights, weights_false, True)
    if run and gradients.numel():
        given = map(_table, (weights, weights_false, evidence, root, upstream))
        plans.evaluate("gradients", input, weights, *given, None, None, *_split(gradients))
    return gradients


def _assign(
    plans: Plans,
    input: str,
    weights: Tensor,
    weights_false: Tensor | None,
    evidence: Tensor | None,
    root: Tensor | None,
    seed: Tensor | None,
    samples: int,
    *,
    run: bool = True,
) -> tuple[Tensor, Tensor]:
    """Samples and log Z, or with no seed, the most probable assignment and its log weight."""
    rows, variables = weights.shape
    assignments = weights.new_empty((rows, samples, variables), dtype=torch.int8)
    log_weight = weights.new_empty(rows)
    if run and rows and samples:
        given = map(_table, (weights, weights_false, evidence, root))
        results = assignments.data_ptr(), log_weight.data_ptr(), None
        if seed is None:
            plans.assign(input, weights, 0, *given, *results, None)
        else:
            plans.assign(input, weights, samples, *given, *results, _table(seed.expand(rows)))
    return assignments, log_weight


def _run(kernel: Callable[..., Any], circuit: str, *arguments: Any) -> Any:
    return kernel(_plans.of_key(circuit), *arguments)


def _trace(kernel: Callable[..., Any], circuit: str, *arguments: Any) -> Any:
    """Gives the results' shapes. The graph that is being traced may outlive every layer."""
    return kernel(_plans.keep(circuit), *arguments, run=False)


_TABLES = (
    "str circuit, str input, Tensor weights, Tensor? weights_false, Tensor? evidence, Tensor? root"
)
_KERNELS: dict[str, Callable[..., Any]] = {
    f"_evaluate({_TABLES}, bool with_gradients) -> (Tensor, Tensor)": evaluate,
    f"_pull_back({_TABLES}, Tensor upstream) -> Tensor": _pull_back,
    f"_assign({_TABLES}, Tensor? seed, SymInt samples) -> (Tensor, Tensor)": _assign,
}
for _schema, _kernel in _KERNELS.items():
    _name = register(_schema, partial(_run, _kernel), "CPU", "CUDA")
    torch.library.register_fake(_name, partial(_trace, _kernel), lib=LIBRARY)
