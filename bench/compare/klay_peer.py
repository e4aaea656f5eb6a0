"""KLay's circuits as functions of two tables of log weights, [rows, variables] each."""

from __future__ import annotations

import importlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import files

# KLay's own options, but for the CUDA graph, which the caller makes around both passes.
COMPILING = {"triton.autotune_pointwise": False}
MOST_RECOMPILES = 64


def load(path: Path | str) -> Any:
    """A klay.Circuit."""
    circuit = importlib.import_module("klay").Circuit()
    with tempfile.TemporaryDirectory() as folder:
        plain = files.unpack(Path(path), Path(folder))
        kind = files.format_of(plain)
        if kind == "c2d":
            raise ValueError("KLay does not read c2d files")
        (circuit.add_sdd_from_file if kind == "sdd" else circuit.add_d4_from_file)(str(plain))
    return circuit


def compile_layers(torch: Any, layers: Any) -> None:
    """Compiles each kind of layer once for all widths, in a time that no depth makes longer."""
    dynamo: Any = importlib.import_module("torch._dynamo.config")
    shapes: Any = importlib.import_module("torch.fx.experimental._config")
    dynamo.force_parameter_static_shapes = False
    dynamo.force_nn_module_property_static_shapes = False
    dynamo.recompile_limit = MOST_RECOMPILES
    shapes.use_duck_shape = False
    for layer in layers:
        layer.forward = torch.compile(layer.forward, dynamic=True, options=COMPILING)


def torch_function(
    circuit: Any, device: Any, semiring: str = "log", compiled: bool = False, by_layer: bool = False
) -> Callable[[Any, Any], Any]:
    """Gives log Z for each row, in a way that a CUDA graph can capture.

    The module's own `forward` copies two constants from the host at each call, which a capture
    forbids. This makes them on the device, and then runs the module's layers.
    """
    torch = importlib.import_module("torch")
    module = circuit.to_torch_module(semiring, compile=False).to(device)
    if by_layer:
        compile_layers(torch, module.layers)

    def log_z(true: Any, false: Any) -> Any:
        literals = torch.stack([true.T, false.T], dim=1).flatten(0, 1)
        if semiring == "real":
            literals = literals.exp()
        constants = [torch.full_like(literals[:1], value) for value in (module.zero, module.one)]
        root = module.layers(torch.cat([*constants, literals]))[0]
        return root.log() if semiring == "real" else root

    if not compiled:
        return log_z

    function: Callable[[Any, Any], Any] = torch.compile(log_z, dynamic=False, options=COMPILING)
    return function


def jax_function(circuit: Any) -> Any:
    """Gives log Z and both gradients for each row. JAX cannot differentiate the real semiring."""
    jax = importlib.import_module("jax")
    roots = circuit.to_jax_function("log")
    one_row = jax.value_and_grad(lambda true, false: roots(true, false)[0], argnums=(0, 1))
    return jax.jit(jax.vmap(one_row))
