"""Circuits as PyTorch modules and operators. See docs/pytorch.md."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from warmstart import Circuit, PlanInfo, UnsupportedError
from warmstart._plan import Input
from warmstart.torch import _autograd, _operators, _plans, _tables

__all__ = ["CircuitLayer", "MostProbable"]

_STORED_VERSION = 1
_SEEDS = 1 << 62
_INTEGERS = (int, np.integer)


class MostProbable(NamedTuple):
    """Each row's heaviest model."""

    assignments: Tensor
    """int8, of shape ``(*batch, variables)``: 1 for true, -1 for false, 0 if there is no model."""
    log_weight: Tensor
    """Of shape ``batch``."""


class CircuitLayer(torch.nn.Module):
    """The log of a circuit's weighted model count, with its gradient.

    ``input`` says what the weights are: ``"logits"`` or ``"probabilities"``, in one tensor, or
    ``"log_weights"`` or ``"weights"``, in one for the true literals and one for the false.
    A semantic loss is ``-layer(logits).mean()``.

    Every method takes the same tensors, whose leading dimensions broadcast to ``batch``:

    - ``weights`` and ``weights_false``: float32 or float64, of shape ``(..., variables)``.
    - ``evidence``: signed integers of shape ``(..., variables)``. A variable is known to be true
      where it is positive and false where it is negative; 0 leaves it open.
    - ``root``: the number of a root, from 0, or a tensor with one for each row.

    The layer has no parameters or buffers. It runs on the device of its arguments, in their type
    and on the current stream. Threads and streams may share it.
    """

    def __init__(self, circuit: Circuit, input: Input = "logits") -> None:
        super().__init__()
        if not isinstance(circuit, Circuit):
            raise TypeError(f"expected a warmstart.Circuit, got {type(circuit).__name__}")
        _tables.count_tables(input)
        self._input = input
        self._attach(circuit)

    def _attach(self, circuit: Circuit) -> None:
        self._plans = _plans.of_circuit(circuit)
        self._key = self._plans.key
        self._roots = self._plans.roots

    @property
    def circuit(self) -> Circuit:
        """The circuit that the layer evaluates."""
        return self._plans.circuit

    @property
    def input(self) -> Input:
        """What the weights are."""
        return self._input

    @property
    def key(self) -> str:
        """What the operators in ``torch.ops.warmstart`` call this circuit, in every process."""
        return self._key

    def plans(self) -> list[PlanInfo]:
        """Describes the plans that this process has made for the circuit, oldest first."""
        return self._plans.describe()

    def forward(
        self,
        weights: Tensor,
        weights_false: Tensor | None = None,
        *,
        evidence: Tensor | None = None,
        root: Tensor | int | None = None,
    ) -> Tensor:
        """log Z, of shape ``batch``; for many roots and no ``root``, ``(*batch, roots)``."""
        if isinstance(root, _INTEGERS):
            root = self._fixed_root(root, weights)
        if torch.compiler.is_compiling() or _autograd.needs_dispatcher(
            weights, weights_false, evidence, root
        ):
            log_z: Tensor = torch.ops.warmstart.log_z(
                *self._arguments(weights, weights_false, evidence, root)
            )
            return log_z

        return _operators.log_z_directly(
            self._plans, self._input, weights, weights_false, evidence, root
        )

    def marginals(
        self,
        weights: Tensor,
        weights_false: Tensor | None = None,
        *,
        evidence: Tensor | None = None,
        root: Tensor | int | None = None,
    ) -> Tensor:
        """Each variable's chance of being true in a model, of shape ``(*batch, variables)``.

        A row with no model gets zeros. The result is not differentiable.
        """
        arguments = self._arguments(weights, weights_false, evidence, root)
        marginals = torch.ops.warmstart.marginals(*arguments)
        return _autograd.without_derivative(marginals, "marginals", weights, weights_false)

    def most_probable(
        self,
        weights: Tensor,
        weights_false: Tensor | None = None,
        *,
        evidence: Tensor | None = None,
        root: Tensor | int | None = None,
    ) -> MostProbable:
        """Each row's heaviest model and its log weight, which is not differentiable."""
        arguments = self._arguments(weights, weights_false, evidence, root)
        assignments, log_weight = torch.ops.warmstart.most_probable(*arguments)
        return MostProbable(
            assignments,
            _autograd.without_derivative(log_weight, "most_probable", weights, weights_false),
        )

    def sample(
        self,
        weights: Tensor,
        weights_false: Tensor | None = None,
        *,
        evidence: Tensor | None = None,
        root: Tensor | int | None = None,
        sample_shape: Sequence[int] = (),
        generator: torch.Generator | None = None,
    ) -> Tensor:
        """Draws models by weight, as int8 of shape ``(*sample_shape, *batch, variables)``.

        1 is true and -1 is false, and a row with no model gets zeros. The seed comes from
        ``generator``, or from PyTorch's default one for the device.
        """
        arguments = self._arguments(weights, weights_false, evidence, root)
        if not isinstance(sample_shape, Sequence) or any(size < 0 for size in sample_shape):
            raise ValueError(f"expected a sample_shape such as (10,), got {sample_shape!r}")

        # The seed stays on the device, so that each replay of a CUDA graph draws anew.
        if generator is None:
            seed = torch.randint(_SEEDS, (), device=weights.device)
        else:
            seed = torch.randint(_SEEDS, (), device=weights.device, generator=generator)
        samples: Tensor = torch.ops.warmstart.sample(*arguments, seed, math.prod(sample_shape))
        return samples.view((*sample_shape, *samples.shape[1:]))

    def _arguments(
        self,
        weights: Tensor,
        weights_false: Tensor | None,
        evidence: Tensor | None,
        root: Tensor | int | None,
    ) -> tuple[str, str, Tensor, Tensor | None, Tensor | None, Tensor | None]:
        """What every operator starts with."""
        _tables.expect_tensor("weights", weights)
        if isinstance(root, _INTEGERS):
            root = self._fixed_root(root, weights)
        for name, value in ("weights_false", weights_false), ("evidence", evidence), ("root", root):
            if value is not None:
                _tables.expect_tensor(name, value)
        return self._key, self._input, weights, weights_false, evidence, root

    def _fixed_root(self, root: int, weights: Tensor) -> Tensor:
        _tables.expect_tensor("weights", weights)
        if not 0 <= root < self._roots:
            raise ValueError(f"expected a root from 0 to {self._roots - 1}, got {root}")
        return torch.full((), root, dtype=torch.int32, device=weights.device)

    def extra_repr(self) -> str:
        return f"variables={self._plans.variables}, roots={self._roots}, input={self._input!r}"

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = super().__getstate__()  # type: ignore[no-untyped-call]
        for name in "_plans", "_key", "_roots", "_input":
            del state[name]
        stored = {"version": _STORED_VERSION, "circuit": self.circuit, "input": self._input}
        return {**state, "_warmstart": stored}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        stored = state.pop("_warmstart")
        if stored["version"] != _STORED_VERSION:
            raise UnsupportedError(
                f"expected a CircuitLayer stored in version {_STORED_VERSION}, got version "
                f"{stored['version']}, which needs a newer warmstart"
            )
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        self._input = stored["input"]
        self._attach(stored["circuit"])
