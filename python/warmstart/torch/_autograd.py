"""The derivative of log Z, and errors for the derivatives that do not exist.

Where a row has one root, the forward pass also finds the gradients, and the backward pass only
scales them. With many, they depend on each root's upstream gradient, so the backward pass
evaluates the circuit again.
"""

from __future__ import annotations

import traceback
from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.autograd import forward_ad

from warmstart.torch import _kernels, _plans
from warmstart.torch._plans import Plans

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_NO_SECOND = "a circuit has no second derivative, so a double backward cannot pass through it"


def needs_dispatcher(weights: Tensor, *others: Tensor | None) -> bool:
    """Whether anything is watching the operators, or a tensor is more than its memory."""
    if type(weights) not in _PLAIN_TYPES or weights.is_meta or weights.is_neg():
        return True
    for other in others:
        if other is not None and (type(other) not in _PLAIN_TYPES or other.is_neg()):
            return True
    return bool(
        torch._C._len_torch_dispatch_stack()
        or torch._C._is_torch_function_mode_enabled()
        or torch._C._are_functorch_transforms_active()
        or torch._C._get_tracing_state()
    )


def wants_gradients(weights: Tensor, weights_false: Tensor | None) -> bool:
    if forward_ad._current_level >= 0:
        for table in weights, weights_false:
            if table is not None and forward_ad.unpack_dual(table).tangent is not None:  # type: ignore[no-untyped-call]
                raise NotImplementedError("a circuit has no forward-mode derivative")
    return torch.is_grad_enabled() and (
        weights.requires_grad or (weights_false is not None and weights_false.requires_grad)
    )


def refuse_transforms(*tables: Tensor | None) -> None:
    """PyTorch's own refusal would ask the caller to rewrite an autograd.Function."""
    if torch._C._are_functorch_transforms_active() and any(
        table is not None and torch._C._functorch.is_gradtrackingtensor(table) for table in tables
    ):
        raise NotImplementedError("torch.func cannot differentiate a circuit; use torch.autograd")


class _NoDerivative(torch.autograd.Function):
    """Ties a result to what it depends on, so that differentiating it fails instead of giving 0."""

    @staticmethod
    def forward(ctx: Any, message: str, result: list[Tensor], *sources: Tensor | None) -> Tensor:
        ctx.message = message
        return result[0].detach()

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> NoReturn:
        raise RuntimeError(ctx.message)


_forbid: Callable[..., Tensor] = _NoDerivative.apply


def without_derivative(
    result: Tensor, query: str, weights: Tensor, weights_false: Tensor | None
) -> Tensor:
    """A compiler traces every backward pass whether it is used or not, so there this detaches."""
    if torch.compiler.is_compiling() or not wants_gradients(weights, weights_false):
        return result
    message = f"CircuitLayer.{query} has no derivative: detach its result, or use log Z"
    return _forbid(message, [result], weights, weights_false)


def _save(ctx: Any, plans: Plans, input: str, gradients: Tensor, *tables: Tensor | None) -> None:
    ctx.plans = plans
    ctx.input = input
    if gradients.shape[0]:
        ctx.save_for_backward(gradients, tables[0], tables[1], None, None)
    else:
        ctx.save_for_backward(None, *tables)


def _backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
    gradients, weights, weights_false, evidence, root = ctx.saved_tensors
    if gradients is not None:
        gradients = gradients * upstream.unsqueeze(1)
    else:
        with torch.no_grad():
            gradients = torch.ops.warmstart._pull_back(
                ctx.plans.key, ctx.input, weights, weights_false, evidence, root, upstream
            )

    if torch.is_grad_enabled():
        gradients = _forbid(_NO_SECOND, [gradients], weights, weights_false, upstream)
    return (gradients[0], None) if weights_false is None else gradients.unbind()


class _LogZ(torch.autograd.Function):
    """The same derivative as the operator's below, for calls that skip the dispatcher."""

    @staticmethod
    def forward(
        ctx: Any,
        plans: Plans,
        input: str,
        weights: Tensor,
        weights_false: Tensor | None,
        evidence: Tensor | None,
        root: Tensor | None,
    ) -> Tensor:
        tables = weights, weights_false, evidence, root
        log_z, gradients = _kernels.evaluate(plans, input, *tables, plans.gives_one_root(root))
        _save(ctx, plans, input, gradients, *tables)
        return log_z

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *_backward(ctx, upstream[0]), None, None


# Function.apply adds only what torch.func needs, and needs_dispatcher has ruled that out.
evaluate: Callable[..., Tensor] = super(torch.autograd.Function, _LogZ).apply


def _set_up_operator(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    circuit, input, *tables, _ = inputs
    ctx.mark_non_differentiable(output[1])
    _save(ctx, _plans.of_key(circuit), input, output[1], *tables)


def _backward_is_recorded() -> bool:
    """Whether this runs in a backward pass with ``create_graph=True``."""
    if torch._C._current_graph_task_id() < 0:
        return False
    if torch.is_grad_enabled():
        return True

    # If a tensor that it saved needs a gradient, PyTorch runs a compiled backward pass inside an
    # autograd.Function, which turns both modes off. Only the stack tells that from a user's own.
    return not torch._C._is_fwd_grad_enabled() and any(
        frame.f_code.co_name == "_double_backward" for frame, _ in traceback.walk_stack(None)
    )


def _copy(upstream: Tensor) -> Tensor:
    return upstream.clone(memory_format=torch.contiguous_format)


def _refuse_recording(upstream: Tensor) -> Tensor:
    """A compiled backward pass is traced once, unrecorded, so _NoDerivative is never part of it.

    PyTorch then ties the gradient to some of its sources or none, and a second derivative counts
    as 0 for the rest. This operator is part of the trace, and stops the first pass instead.
    """
    if _backward_is_recorded():
        raise RuntimeError(f"{_NO_SECOND}; in compiled code, it refuses create_graph=True")
    return _copy(upstream)


torch.library.register_fake(
    _kernels.register(
        "_refuse_recording(Tensor upstream) -> Tensor", _refuse_recording, "CPU", "CUDA"
    ),
    _copy,
    lib=_kernels.LIBRARY,
)


def _differentiate_operator(ctx: Any, upstream: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
    if not torch.is_grad_enabled():
        upstream = torch.ops.warmstart._refuse_recording(upstream)
    return None, None, *_backward(ctx, upstream), None, None, None


torch.library.register_autograd(
    "warmstart::_evaluate",
    _differentiate_operator,
    setup_context=_set_up_operator,
    lib=_kernels.LIBRARY,
)
