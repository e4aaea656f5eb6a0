"""Usage: compile.py SOURCE LIBRARY

Compiles Metal source as C++ for the double, with a table of its functions (see abi.h). It knows
the plain forms that the tests' kernels use. The compiler's messages go to standard error.
"""

import re
import subprocess
import sys
from pathlib import Path

FUNCTION = re.compile(r"\b(kernel|vertex)\s+\w+\s+(\w+)\s*\((.*?)\)\s*\{(.*?)\n\}", re.S)
ARGUMENT = re.compile(r"\s*(.*?)\s*([*&]?)\s*(\w+)\s*\[\[(\w+)(?:\((\d+)\))?\]\]\s*", re.S)
CONSTANT = re.compile(r"\bconstant\s+(\w+)\s+(\w+)\s*\[\[\s*function_constant\((\d+)\)\s*\]\]")
STRUCT = re.compile(r"\bstruct\s+(\w+)\s*\{([^{}]*)\}")
SHARED = re.compile(r"^\s*threadgroup\s+(\w+)\s+\w+(\[\w+\]);", re.M)
LINE_MARKER = re.compile(r"^# \d+ .*$", re.M)
QUALIFIERS = re.compile(r"\b(device|constant|threadgroup|const)\b")

FUNCTION_KINDS = {"vertex": 1, "kernel": 3}
BINDING_KINDS = {"buffer": 0, "threadgroup": 1, "texture": 2}
BUILT_INS = {
    "thread_position_in_grid": "msl_position(lane)",
    "thread_position_in_threadgroup": "msl_position(lane->position)",
    "threadgroup_position_in_grid": "msl_position(lane->block)",
    "threadgroups_per_grid": "msl_position(lane->grid)",
    "threads_per_threadgroup": "msl_position(lane->size)",
    "thread_index_in_threadgroup": "msl_index(lane)",
}


def mentions(text: str, name: str) -> bool:
    return re.search(rf"\b{name}\b", text) is not None


def flag(value: bool) -> str:
    return str(value).lower()


class Table:
    """The C++ that describes and calls a library's functions."""

    def __init__(self, code: str) -> None:
        self.code = LINE_MARKER.sub("", code)
        self.lines = ['# 1 "<table>"']
        self.lists = 0
        functions = [self.describe(*found) for found in FUNCTION.findall(self.code)]
        table = self.add_list("msl_function", functions)
        self.lines.append(f"const msl_function *msl_functions = {table};")

    def add_list(self, kind: str, items: list[str]) -> str:
        self.lists += 1
        rows = "".join(f"{{{item}}}, " for item in items)
        self.lines.append(f"static const {kind} msl_list_{self.lists}[] = {{{rows}{{}}}};")
        return f"msl_list_{self.lists}"

    def members_of(self, struct: str) -> str:
        body = dict(STRUCT.findall(self.code)).get(struct, "")
        members = [
            f'"{name}", __builtin_offsetof({struct}, {name}), msl_type<decltype({struct}::{name})>'
            for name in re.findall(r"(\w+)(?:\[\w+\])?;", body)
        ]
        return self.add_list("msl_member", members)

    def bind(self, parameter: str, body: str, arguments: list[str]) -> str:
        """Adds a parameter's reflection to `arguments`, and gives the value that a call passes."""
        found = ARGUMENT.fullmatch(parameter)
        if not found:
            sys.exit(f"error: the double cannot read the parameter `{parameter.strip()}`")
        declared, mark, name, attribute, index = found.groups()
        if attribute in BUILT_INS:
            return BUILT_INS[attribute]

        plain = QUALIFIERS.sub("", declared).strip()
        read_only = mentions(declared, "const") or mentions(declared, "constant")
        arguments.append(
            f'"{name}", {BINDING_KINDS[attribute]}, {index}, {flag(mentions(body, name))}, '
            f"{flag(read_only)}, sizeof({plain}), alignof({plain}), msl_type<{plain}>, "
            f"{self.members_of(plain)}"
        )
        if attribute == "texture":
            return "{}"
        address = f"lane->buffers[{index}]" if attribute == "buffer" else "lane->shared"
        return f"{'*' if mark == '&' else ''}({plain} *){address}"

    def describe(self, kind: str, name: str, parameters: str, body: str) -> str:
        arguments: list[str] = []
        values = [self.bind(part, body, arguments) for part in parameters.split(",") if part]

        constants, steps = [], ["msl_current = lane;"]
        for number, constant, index in CONSTANT.findall(self.code):
            if mentions(body, constant):
                required = flag(f"is_function_constant_defined({constant})" not in body)
                constants.append(f'"{constant}", {index}, msl_type<{number}>, {required}')
                value = f"&lane->constants->values[{index}]"
                steps.append(f"__builtin_memcpy(&{constant}, {value}, sizeof {constant});")

        steps.append(f"{name}({', '.join(values)});")
        self.lines.append(f"static void msl_run_{name}(const msl_lane *lane) {{{''.join(steps)}}}")
        shared = "".join(f" + sizeof({item}{length})" for item, length in SHARED.findall(body))
        return (
            f'"{name}", {FUNCTION_KINDS[kind]}, msl_run_{name}, '
            f"{self.add_list('msl_argument', arguments)}, "
            f"{self.add_list('msl_constant', constants)}, 0{shared}, "
            f"{flag(mentions(body, 'threadgroup_barrier'))}"
        )


def translate_line(line: str, indices: dict[str, str]) -> str:
    if LINE_MARKER.match(line):
        return line
    line = CONSTANT.sub(r"static thread_local \1 \2", line)
    line = re.sub(
        r"is_function_constant_defined\((\w+)\)",
        lambda found: f"(msl_current->constants->types[{indices[found[1]]}] != 0)",
        line,
    )
    if SHARED.match(line):
        return line.replace("threadgroup", "static", 1)
    line = re.sub(r"\[\[.*?\]\]|\b(kernel|vertex|device|threadgroup)\b", "", line)
    return re.sub(r"\bconstant\b", "const", line)


def run_compiler(*words: str, text: str = "") -> str:
    command = ["c++", "-std=c++14", "-fno-diagnostics-show-caret", *words]
    result = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(1)
    return result.stdout


def main(source: str, library: str) -> None:
    shim = str(Path(__file__).parent)
    code = run_compiler("-E", "-x", "c++", "-I", shim, "-include", "metal_stdlib", source)
    indices = {name: index for _, name, index in CONSTANT.findall(code)}
    lines = [translate_line(line, indices) for line in code.splitlines()] + Table(code).lines
    options = ["-x", "c++-cpp-output", "-shared", "-fPIC", "-fwrapv", "-nodefaultlibs"]
    run_compiler(*options, "-", "-lc", "-o", library, text="\n".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
