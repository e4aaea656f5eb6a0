"""Usage: interface.py [--record] INCLUDE_FOLDER RECORD

Holds the public headers to RECORD, which lists all that a compiled program depends on: functions,
types, fields and values. Nothing in it may go or change. What is new must be added, with --record.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CC = os.environ.get("CC", "cc")
EXPORTED = '__attribute__((visibility("default"))) '
STRUCT = re.compile(r"typedef struct (\w+) \{((?:[^{}]|\{[^{}]*\})*)\} \1;")
# The library hands out pointers to these, so they can grow without a struct_size.
MADE_BY_THE_LIBRARY = {"ws_block", "ws_store_entry"}


def preprocess(source, include):
    """The text of the project's own headers on one line, and their macros."""
    command = [CC, "-std=c11", "-E", "-dD", f"-I{include}", source]
    text, macros, is_ours = [], [], False
    for line in subprocess.check_output(command, text=True).splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            is_ours = marker[1].startswith(str(include))
        elif is_ours:
            (macros if line.startswith("#") else text).append(line)
    return " ".join(" ".join(text).split()), macros


def signature(result, parameters):
    types = [re.sub(r"(?<=[ *])\w+$", "", each.strip()).strip() for each in parameters.split(",")]
    return f"{result.strip()} ({', '.join(types)})"


def fields(body):
    """Pairs of a name and a type. A union's members follow it, as `value.i32`."""
    for found in re.finditer(r"union \{(.*?)\} (\w+);|([^;]+);", body.strip().replace("; ", ";")):
        if found[2]:
            yield found[2], "union"
            yield from ((f"{found[2]}.{name}", kind) for name, kind in fields(found[1]))
        elif function := re.fullmatch(r"(.*)\(\*(\w+)\)\((.*)\)", found[3]):
            yield function[2], signature(function[1], function[3])
        else:
            kind, names = re.fullmatch(r"(.*?[ *])([\w\[\]]+(?:, \w+)*)", found[3]).groups()
            yield from ((name.split("[")[0], kind.strip()) for name in names.split(", "))


def declarations(text, macros):
    """Each fact as a printf format, and the C expressions that complete it."""
    for result, name, parameters in re.findall(
        re.escape(EXPORTED) + r"([\w *]+?)(\w+)\((.*?)\);", text
    ):
        yield f"function {name}: {signature(result, parameters)}", []
    for result, name, parameters in re.findall(r"static inline ([\w *]+?)(\w+)\((.*?)\)", text):
        yield f"inline {name}: {signature(result, parameters)}", []
    for result, name, parameters in re.findall(r"typedef ([\w *]+)\(\*(\w+)\)\((.*?)\);", text):
        yield f"type {name}: {signature(result, parameters)}", []
    for kind, name in re.findall(r"typedef (\w+) (\w+);", text):
        yield f"type {name}: {kind}", []
    for body in re.findall(r"enum \w* ?\{(.*?)\}", text):
        for name in re.findall(r"(?:^|,) *(\w+)", body):
            yield f"value {name}: %ld", [name]
    for name, body in STRUCT.findall(text):
        yield f"struct {name}: %ld bytes", [f"sizeof({name})"]
        for field, kind in fields(body):
            place = [f"offsetof({name}, {field})", f"sizeof((({name} *)0)->{field})"]
            yield f"field {name}.{field}: at %ld, %ld bytes, {kind}", place
    for line in macros:
        found = re.fullmatch(r"#define (?!WS_VERSION|WS_API)(\w+)(.*\S) *", line)
        if found and not re.fullmatch(r"#define \w+ *", line):
            yield f"macro {found[1]}: {found[2].replace(' ', '')}", []


def parse(text):
    return dict(line.split(": ", 1) for line in text.splitlines())


def describe(include):
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "describe.c"), Path(folder, "describe")
        includes = "".join(f'#include "{header}"\n' for header in sorted(include.rglob("*.h")))
        source.write_text(includes)
        calls = "".join(
            f'printf("{line}\\n"{"".join(f", (long){value}" for value in values)});\n'
            for line, values in declarations(*preprocess(source, include))
        )
        source.write_text(f"#include <stdio.h>\n{includes}int main(void) {{\n{calls}}}\n")
        subprocess.check_call([CC, "-std=c11", f"-I{include}", source, "-o", program])
        return parse(subprocess.check_output([program], text=True))


def numbers(fact):
    return [int(digits) for digits in re.findall(r"\b\d+\b", fact)]


def growth_fault(name, recorded, found):
    """What is wrong with the way that a struct has gained fields, if anything is."""
    added = [key for key in found if key.startswith(f"field {name}.") and key not in recorded]
    if added and f"field {name}.struct_size" not in recorded and name not in MADE_BY_THE_LIBRARY:
        return "cannot grow"

    # An older program's padding may hold anything, and an older library wants zeros past its size.
    [end] = numbers(recorded[f"struct {name}"])
    for offset, size in sorted(numbers(found[key])[:2] for key in added):
        if offset != end:
            return f"has a new field at {offset}, which should be at {end}"
        end += size
    return None if found[f"struct {name}"] == f"{end} bytes" else f"should have {end} bytes"


def breaks(recorded, found):
    for key, fact in recorded.items():
        kind, name = key.split()
        if key not in found:
            yield f"{key} is gone"
        elif kind == "struct":
            if fault := growth_fault(name, recorded, found):
                yield f"{key} {fault}"
        elif found[key] != fact:
            yield f"{key} was `{fact}`, and is now `{found[key]}`"


def main():
    include, record = (Path(word).resolve() for word in sys.argv[-2:])
    recorded, found = parse(record.read_text()), describe(include)
    if broken := list(breaks(recorded, found)):
        sys.exit("This would break existing programs:\n" + "\n".join(broken))

    if "--record" in sys.argv:
        record.write_text("".join(f"{key}: {fact}\n" for key, fact in found.items()))
    elif new := [key for key in found if key not in recorded]:
        command = f"python3 {sys.argv[0]} --record {' '.join(sys.argv[-2:])}"
        sys.exit(f"New: {', '.join(new)}\nTo freeze that, run: {command}")


if __name__ == "__main__":
    main()
