"""Calls any function of interface.txt, with valid arguments on the CPU but for those given."""

import ctypes
import re
from ctypes import byref, c_char_p, c_int, c_uint64, c_void_p
from pathlib import Path

from interface import numbers, parse

FACTS = parse(Path(__file__).with_name("interface.txt").read_text())
CIRCUIT = b"nnf 1 0 1\nL 1\n"
KERNEL = b"__global__ void idle() {}"
WEIGHTS = b"1 0.5\n-1 0.5\n"

# Serves as any callback: it changes nothing, and needs no interpreter on the library's threads.
IDLE = ctypes.CDLL(None).getpid


class Key(ctypes.Structure):
    _fields_ = (("low", c_uint64), ("high", c_uint64))


def value(name):
    return int(FACTS[f"value {name}"])


def functions():
    """The result's type and the parameters' of each, by name. Lux's have rules of their own."""
    found = (
        (key.split()[1], re.fullmatch(r"(.*?) \((.*)\)", fact))
        for key, fact in FACTS.items()
        if key.startswith("function ws_") and "Lux" not in fact
    )
    return {name: (fact[1], fact[2].split(", ") * (fact[2] != "void")) for name, fact in found}


FUNCTIONS = functions()


def pointee(kind):
    """`ws_graph` for `const ws_graph *`, and "" for what is no pointer to an object."""
    found = re.fullmatch(r"(?:const )?(\w+) \*", kind)
    return found[1] if found else ""


def is_sized(kind):
    return f"field {pointee(kind)}.struct_size" in FACTS


def is_handle(kind):
    name = pointee(kind)
    return f"function {name}_release" in FACTS or name == "ws_store_lock"


def is_callback(kind):
    return "(" in FACTS.get(f"type {kind}", "")


class Struct:
    """A struct, followed by zeros where a later release would add fields."""

    ROOM = 16

    def __init__(self, kind, /, **fields):
        [self.size] = numbers(FACTS[f"struct {kind}"])
        self.kind, self.kept = kind, list(fields.values())
        self._as_parameter_ = self.bytes = (ctypes.c_uint8 * (self.size + self.ROOM))()
        if is_sized(f"{kind} *"):
            self.set("struct_size", self.size)
        for name, given in fields.items():
            self.set(name, given)

    def set(self, name, given):
        """For a field that is a struct, this sets its first."""
        offset, size = numbers(FACTS[f"field {self.kind}.{name}"])[:2]
        number = given if isinstance(given, int) else ctypes.cast(given, c_void_p).value
        self.bytes[offset : offset + size] = number.to_bytes(size, "little")


class Scene:
    """The objects for one call, each made when it is first needed."""

    def __init__(self, library, folder):
        self.library, self.folder, self.made = library, folder, {}

    def invoke(self, name, *arguments):
        function = getattr(self.library, name)
        result = FUNCTIONS[name][0]
        function.restype = c_void_p if result.endswith("*") else c_int
        return function(*(c_uint64(each) if isinstance(each, int) else each for each in arguments))

    def message(self):
        return c_char_p(self.invoke("ws_last_error")).value.decode()

    def must(self, name, *arguments):
        if self.invoke(name, *arguments):
            raise RuntimeError(f"{name} failed: {self.message()}")

    def create(self, name, *arguments):
        handle = c_void_p()
        self.must(name, *arguments, byref(handle))
        return handle

    def __getitem__(self, kind):
        if kind not in self.made:
            recipe = getattr(self, kind.removeprefix("ws_"), None)
            self.made[kind] = recipe() if recipe else Struct(kind)
        return self.made[kind]

    def argument(self, kind):
        if is_handle(kind) or f"struct {pointee(kind)}" in FACTS:
            return self[pointee(kind)]
        if kind == "const char *":
            return bytes(self.folder / "circuit.nnf")
        if kind.endswith("*"):
            return (ctypes.c_uint8 * 1024)()
        if kind in ("ws_key", "ws_after"):
            return Key()
        if kind == "ws_cached":
            return self[kind]
        return IDLE if is_callback(kind) else value("WS_BACKEND_CPU") * (kind == "ws_backend")

    def arguments(self, name):
        """Ones that the function accepts, if it takes a struct that can grow."""
        if name in ("ws_graph_get_report", "ws_graph_get_note"):
            self.made["ws_graph"] = self.create("ws_graph_optimize", self["ws_graph"], None)
        if name.startswith(("ws_plan_sample", "ws_plan_most_probable")):
            self["ws_plan_options"].set("purpose", value("WS_FOR_ASSIGNMENTS"))
        if name == "ws_stream_end_capture":
            self.must("ws_stream_begin_capture", self["ws_stream"], 0)

        given = [self.argument(kind) for kind in FUNCTIONS[name][1]]
        if name == "ws_circuit_parse":
            given[:2] = CIRCUIT, len(CIRCUIT)
        if name in ("ws_builder_finish", "ws_stream_create_many"):
            given[2] = 1
        if name == "ws_kernel_job_wait":
            given[1] = 2**64 - 1
        if name == "ws_kernel_load_embedded":
            given[1] = b"idle"
            self.must("ws_registry_add", self["ws_registry"])
        return given

    # A recipe for each kind of handle, and for each struct that must not be all zeros.

    def device(self):
        return self.create("ws_device_open", b"cpu")

    def of_device(self, kind):
        return self.create(f"{kind}_create", self["ws_device"], None)

    def stream(self):
        return self.of_device("ws_stream")

    def event(self):
        return self.of_device("ws_event")

    def stream_pool(self):
        return self.of_device("ws_stream_pool")

    def executable_cache(self):
        return self.of_device("ws_executable_cache")

    def buffer(self):
        return self.create("ws_buffer_create", self["ws_device"], 1024, None)

    def stream_group(self):
        name = str(self.folder).encode()
        return self.create("ws_stream_group_create", self["ws_device"], name, 1, None)

    def lease_request(self):
        return self.create("ws_stream_pool_request", self["ws_stream_pool"], 0)

    def future(self):
        return self.create("ws_stream_watch", self["ws_stream"])

    def task_graph(self):
        return self.create("ws_task_graph_create", None)

    def task(self):
        return Struct("ws_task", name=b"idle", function=IDLE)

    def function_source(self):
        return Struct("ws_function_source", function=IDLE)

    def kernel(self):
        return self.create("ws_kernel_from_function", self["ws_device"], self.function_source())

    def kernel_source(self):
        source = Struct("ws_kernel_source", code=KERNEL, entry=b"idle")
        self.create("ws_kernel_load", self["ws_device"], source, None)
        return source

    def kernel_cache(self):
        return self.create("ws_kernel_cache_default", self["ws_device"])

    def kernel_job(self):
        return self.create("ws_kernel_job_start", self["ws_kernel_cache"], self.kernel_source())

    def kernel_binary(self):
        return Struct("ws_kernel_binary", code=b"code", code_size=4, symbol=b"idle")

    def registry(self):
        source = self.kernel_source()
        forms = (c_void_p * 1)(ctypes.addressof(source.bytes))
        kernel = Struct("ws_embedded_kernel", name=b"idle", forms=forms, form_count=1)
        self.made["embedded"] = source, kernel
        backend = value("WS_BACKEND_CPU")
        return Struct("ws_registry", backend=backend, kernels=kernel.bytes, kernel_count=1)

    def launch(self):
        return Struct("ws_launch", grid=1)

    def graph(self):
        graph = self.of_device("ws_graph")
        self.must("ws_graph_add_launch", graph, Key(), self["ws_kernel"], self.launch(), None)
        return graph

    def executable(self):
        return self.create("ws_graph_instantiate", self["ws_graph"])

    def timing(self):
        return self.create("ws_stream_replay_timed", self["ws_stream"], self["ws_executable"])

    def store(self):
        return self.create("ws_store_open", Struct("ws_store_options", path=bytes(self.folder)))

    def store_lock(self):
        return self.create("ws_store_lock_key", self["ws_store"], Key(), 0)

    def builder(self):
        return self.create("ws_builder_create")

    def circuit(self):
        return self.create("ws_circuit_parse", CIRCUIT, len(CIRCUIT), None)

    def weights(self):
        return self.create("ws_weights_parse", WEIGHTS, len(WEIGHTS), None)

    def counts(self):
        return self.create("ws_circuit_count", self["ws_circuit"], None)

    def plan(self):
        options = self["ws_plan_options"]
        return self.create("ws_plan_create", self["ws_device"], self["ws_circuit"], options)

    def circuit_cache_options(self):
        return Struct("ws_circuit_cache_options", slots=1, workspace_bytes=1 << 20)

    def circuit_cache(self):
        options = self.circuit_cache_options()
        return self.create("ws_circuit_cache_create", self["ws_device"], options)

    def cached(self):
        cache, stream, handle = self["ws_circuit_cache"], self["ws_stream"], c_uint64()
        self.must("ws_circuit_cache_claim", cache, stream, 1, byref(handle), byref(c_int()))
        self.must("ws_circuit_cache_store", cache, stream, handle, self["ws_circuit"])
        return handle

    def batch_circuits(self):
        handles = (c_uint64 * 1)(self["ws_cached"])
        return Struct("ws_batch_circuits", handles=handles, variables=1)

    def xgcf(self):
        return Struct("ws_xgcf", node_count=1, node_types=bytes([value("WS_XGCF_TRUE")]))

    def one_row(self, kind, make_table, *outputs):
        tables = {name: make_table() for name in ("weights_true", *outputs)}
        return Struct(kind, rows=1, input=value("WS_INPUT_LOGITS"), **tables)

    def evaluation(self):
        return self.one_row("ws_evaluation", self.buffer, "log_z")

    def assignment(self):
        return self.one_row("ws_assignment", self.buffer, "assignments")

    def host_evaluation(self):
        return self.one_row("ws_host_evaluation", ctypes.c_double * 1, "log_z")

    def host_assignment(self):
        return self.one_row("ws_host_assignment", ctypes.c_double * 1, "assignments")

    def sampling(self):
        return Struct("ws_sampling", samples=1)
