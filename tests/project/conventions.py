"""Usage: conventions.py LIBRARY SCRATCH_FOLDER

Holds every function of interface.txt to what base.h promises of NULL and of structs that can grow.
"""

import ctypes
import faulthandler
import sys
from pathlib import Path

from calls import CIRCUIT, FUNCTIONS, Scene, is_callback, is_handle, is_sized, value

# The places where a header gives a NULL handle a meaning.
OPTIONAL = {
    ("ws_kernel_cache_create", "ws_device *"),
    ("ws_kernel_cache_add", "ws_kernel *"),
    ("ws_kernel_cache_put_variant", "ws_kernel *"),
    ("ws_circuit_cache_set_free_mask", "ws_buffer *"),
}
OLDEST_SIZE = 16
UNTOUCHED = 0xA5


class Call:
    """One call on new objects, with one of its arguments to change."""

    def __init__(self, scene, name, place):
        self.scene, self.name, self.place = scene, name, place
        self.result, parameters = FUNCTIONS[name]
        self.kind = parameters[place]
        self.arguments = scene.arguments(name)
        self.given = self.arguments[place]

    def make(self):
        return self.scene.invoke(self.name, *self.arguments)

    def expect(self, status, text=""):
        got = self.make()
        message = self.scene.message() if got else ""
        if got != value(status) or text not in message:
            yield f"gave {got}, not {status}: {message}"


def null_is_refused_or_harmless(call):
    call.arguments[call.place] = None
    is_needed = is_handle(call.kind) or is_callback(call.kind)
    if is_needed and call.result == "ws_status" and (call.name, call.kind) not in OPTIONAL:
        yield from call.expect("WS_INVALID")
    else:
        call.make()


def an_unset_size_is_refused(call):
    call.given.set("struct_size", 0)
    yield from call.expect("WS_INVALID", "struct_size")


def a_newer_struct_is_read(call):
    call.given.set("struct_size", len(call.given.bytes))
    yield from call.expect("WS_OK")


def an_unknown_field_is_refused(call):
    call.given.set("struct_size", len(call.given.bytes))
    call.given.bytes[-1] = 1
    yield from call.expect("WS_UNSUPPORTED", "does not have")


def fill(call, size):
    call.given.bytes[:] = [UNTOUCHED] * len(call.given.bytes)
    call.given.set("struct_size", size)
    yield from call.expect("WS_OK")
    if ctypes.c_size_t.from_buffer(call.given.bytes).value != size:
        yield "changed struct_size"


def an_unknown_field_is_zeroed(call):
    yield from fill(call, len(call.given.bytes))
    if any(call.given.bytes[call.given.size :]):
        yield "left the field as it was"


def an_older_struct_is_not_overrun(call):
    yield from fill(call, OLDEST_SIZE)
    if set(call.given.bytes[OLDEST_SIZE:]) != {UNTOUCHED}:
        yield "wrote past struct_size"


def rules_for(result, kind):
    if kind.endswith("*") or is_callback(kind):
        yield null_is_refused_or_harmless
    if is_sized(kind) and result == "ws_status":
        yield an_unset_size_is_refused
        if kind.startswith("const"):
            yield from (a_newer_struct_is_read, an_unknown_field_is_refused)
        else:
            yield from (an_unknown_field_is_zeroed, an_older_struct_is_not_overrun)


def main():
    faulthandler.enable()
    library, scratch = ctypes.CDLL(sys.argv[1]), Path(sys.argv[2])
    cases = [
        (name, place, rule)
        for name, (result, parameters) in FUNCTIONS.items()
        for place, kind in enumerate(parameters)
        for rule in rules_for(result, kind)
    ]

    scenes, lapses = [], []  # The library may go on using a scene's memory.
    for name, place, rule in cases:
        folder = scratch / str(len(scenes))
        folder.mkdir(mode=0o700)
        (folder / "circuit.nnf").write_bytes(CIRCUIT)
        scenes.append(Scene(library, folder))

        label = f"{name}, argument {place + 1}, {rule.__name__}"
        print(label, flush=True)  # After a crash, the last of these names the call.
        lapses += (f"{label}: {lapse}" for lapse in rule(Call(scenes[-1], name, place)))
    sys.exit("\n".join(lapses) or None)


if __name__ == "__main__":
    main()
