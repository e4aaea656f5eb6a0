"""The public operators, ``torch.ops.warmstart.*``, which take any batch shape.

Each is composed of PyTorch's own operators and those of _kernels.py. So a compiler sees through to
the kernels, while an exported program names only these.
"""

from __future__ import annotations

import torch
from torch import Tensor

from warmstart.torch import _autograd, _kernels, _plans, _tables
from warmstart.torch._plans import Plans
from warmstart.torch._tables import Tables

_ARGUMENTS = (
    "str circuit, str input, Tensor weights, Tensor? weights_false{0}, Tensor? evidence{0}, "
    "Tensor? root{0}"
)


def _unflatten(result: Tensor, batch: tuple[int, ...]) -> Tensor:
    return result if len(batch) == 1 else result.view((*batch, *result.shape[1:]))


def log_z_directly(
    plans: Plans,
    input: str,
    weights: Tensor,
    weights_false: Tensor | None,
    evidence: Tensor | None,
    root: Tensor | None,
) -> Tensor:
    """The operator `log_z` without the dispatcher, which costs more than a small circuit does."""
    batch, tables = _tables.arrange(
        plans.variables, plans.roots, input, weights, weights_false, evidence, root
    )
    if _autograd.wants_gradients(weights, weights_false):
        return _unflatten(_autograd.evaluate(plans, input, *tables), batch)
    return _unflatten(_kernels.evaluate(plans, input, *tables, False)[0], batch)


def _log_z(
    circuit: str,
    input: str,
    weights: Tensor,
    weights_false: Tensor | None = None,
    evidence: Tensor | None = None,
    root: Tensor | None = None,
) -> Tensor:
    _autograd.refuse_transforms(weights, weights_false)
    plans = _plans.of_key(circuit)
    batch, tables = _tables.arrange(
        plans.variables, plans.roots, input, weights, weights_false, evidence, root
    )
    gradients = _autograd.wants_gradients(weights, weights_false) and plans.gives_one_root(root)
    log_z, _ = torch.ops.warmstart._evaluate(circuit, input, *tables, gradients)
    return _unflatten(log_z, batch)


def _arrange_query(
    circuit: str,
    input: str,
    weights: Tensor,
    weights_false: Tensor | None,
    evidence: Tensor | None,
    root: Tensor | None,
) -> tuple[tuple[int, ...], Tables]:
    """For the operators that need one root for each row, and have no derivative."""
    plans = _plans.of_key(circuit)
    if not plans.gives_one_root(root):
        raise TypeError(f"expected a root, since the circuit has {plans.roots}")

    weights_false = None if weights_false is None else weights_false.detach()
    return _tables.arrange(
        plans.variables, plans.roots, input, weights.detach(), weights_false, evidence, root
    )


def _as_log_weights(input: str, true: Tensor, false: Tensor | None) -> tuple[Tensor, Tensor]:
    """Log weights that give the same marginals, with no loss of accuracy."""
    if input == "logits":
        return true.clamp(max=0), (-true).clamp(max=0)
    if false is None:
        return true.double().log(), (-true.double()).log1p()
    return (true, false) if input == "log_weights" else (true.double().log(), false.double().log())


def _marginals(
    circuit: str,
    input: str,
    weights: Tensor,
    weights_false: Tensor | None = None,
    evidence: Tensor | None = None,
    root: Tensor | None = None,
) -> Tensor:
    batch, tables = _arrange_query(circuit, input, weights, weights_false, evidence, root)
    logs = _as_log_weights(input, tables[0], tables[1])
    _, gradients = torch.ops.warmstart._evaluate(circuit, "log_weights", *logs, *tables[2:], True)
    return _unflatten(gradients[0].to(tables[0].dtype), batch)


def _most_probable(
    circuit: str,
    input: str,
    weights: Tensor,
    weights_false: Tensor | None = None,
    evidence: Tensor | None = None,
    root: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    batch, tables = _arrange_query(circuit, input, weights, weights_false, evidence, root)
    assignments, log_weight = torch.ops.warmstart._assign(circuit, input, *tables, None, 1)
    return _unflatten(assignments[:, 0], batch), _unflatten(log_weight, batch)


def _sample(
    circuit: str,
    input: str,
    weights: Tensor,
    weights_false: Tensor | None,
    evidence: Tensor | None,
    root: Tensor | None,
    seed: Tensor,
    samples: int,
) -> Tensor:
    batch, tables = _arrange_query(circuit, input, weights, weights_false, evidence, root)
    if seed.ndim or seed.dtype != torch.int64 or seed.device != weights.device:
        raise TypeError(
            f"expected a seed of torch.int64 and shape () on {weights.device}, "
            f"got {seed.dtype} and {tuple(seed.shape)} on {seed.device}"
        )
    if samples < 0:
        raise ValueError(f"expected 0 samples or more, got {samples}")

    assignments, _ = torch.ops.warmstart._assign(circuit, input, *tables, seed, samples)
    return _unflatten(assignments, batch).movedim(-2, 0)


_OPTIONAL = _ARGUMENTS.format("=None")
for _schema, _function in (
    (f"log_z({_OPTIONAL}) -> Tensor", _log_z),
    (f"marginals({_OPTIONAL}) -> Tensor", _marginals),
    (f"most_probable({_OPTIONAL}) -> (Tensor, Tensor)", _most_probable),
    (f"sample({_ARGUMENTS.format('')}, Tensor seed, SymInt samples) -> Tensor", _sample),
):
    _kernels.register(_schema, _function, "CompositeImplicitAutograd")
