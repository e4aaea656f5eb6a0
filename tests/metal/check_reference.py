"""Usage: check_reference.py REFERENCE

Checks each selector, type, class and constant of src/backend/metal/messages.h against metal-cpp,
Apple's C++ headers for Metal. REFERENCE is a zip file that holds them, such as MLX's wheel.
"""

import re
import sys
import zipfile
from pathlib import Path

TABLE = Path(__file__).parents[2] / "src/backend/metal/messages.h"
ROW = re.compile(r'M\((\w+),\s*"([^"]+)",\s*\w+,\s*([^)]+)\)')
SELECTOR = re.compile(r'_PRIVATE_DEF_SEL\((\w+),\s*"([^"]+)"\)')
ENUM = re.compile(r"_(?:ENUM|OPTIONS)\((?:NS::)?(\w+), (\w+)\)\s*\{(.*?)\}", re.S)
METHOD = re.compile(
    r"_INLINE (?:const )?([\w:<>]+\**) (MTL|NS)::(\w+)(?:<[^>]*>)?::\w+\(([^\n]*)\)[^\n]*\n"
    r"\{[^}]*?_PRIVATE_SEL\((\w+)\)"
)
BASES = {"NSReferencing": "NSObject"}
PLAIN_TYPES = {
    "UInteger": "size_t",
    "Integer": "long",
    "CFTimeInterval": "double",
    "Size": "ws_mtl_size",
    "Range": "ws_ns_range",
    "OperatingSystemVersion": "ws_ns_version",
    "dispatch_data_t": "ws_id",
    "AutoreleasedComputePipelineReflection*": "ws_id*",
}

Signature = tuple[str, ...]


def squeeze(declared: str) -> str:
    return re.sub(r"\b(const|class)\b|\b(MTL|NS)::|<.*>|\s", "", declared)


class Reference:
    def __init__(self, path: str) -> None:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if re.search(r"/(MTL|NS)\w+\.hpp$", name)]
            self.text = "\n".join(archive.read(name).decode() for name in names)

        self.types = dict(PLAIN_TYPES)
        self.constants: dict[str, int] = {}
        for base, enum, body in ENUM.findall(self.text):
            self.types[enum] = PLAIN_TYPES.get(base, base)
            for name, value, shift in re.findall(r"(\w+) = (\d+)(?: << (\d+))?,", body):
                self.constants[name] = int(value) << int(shift or 0)

        selectors = dict(SELECTOR.findall(self.text))
        self.methods: dict[tuple[str, str], set[Signature]] = {}
        for result, space, owner, parameters, symbol in METHOD.findall(self.text):
            declared = [re.sub(r"\w+$", "", part) for part in parameters.split(",") if part]
            if symbol == "alloc":  # Its parameter is the class that gets the message.
                declared = []
            signature = tuple(self.c_type(part) for part in [result, *declared])
            key = (BASES.get(space + owner, space + owner), selectors.get(symbol, ""))
            self.methods.setdefault(key, set()).add(signature)

    def c_type(self, declared: str) -> str:
        plain = squeeze(declared)
        return self.types.get(plain, re.sub(r"^_?[A-Z]\w*\*", "ws_id", plain))


def find_faults(table: str, reference: Reference) -> tuple[int, list[str]]:
    """Gives how many facts were checked, and those that differ."""
    faults = []
    rows = ROW.findall(table)
    if len(rows) != len(re.findall(r"^\s+M\(", table, re.M)):
        faults.append("a row of the table cannot be read")
    for owner, selector, types in rows:
        ours = tuple(squeeze(part) for part in types.split(","))
        theirs = reference.methods.get((owner, selector), set())
        if ours not in theirs:
            faults.append(f"{owner} {selector} is {ours}, and Apple's is {theirs or 'missing'}")

    classes = re.findall(r"^\s+C\((\w+)\)", table, re.M)
    faults += [
        f"{name} is no class" for name in classes if f"DEF_CLS({name})" not in reference.text
    ]

    constants = re.findall(r"^\s+(MTL|NS)(\w+) = (\w+)", table, re.M)
    for space, name, value in constants:
        if reference.constants.get(name) != int(value, 0):
            faults.append(f"{space}{name} is {value}, not {reference.constants.get(name)}")
    return len(rows) + len(classes) + len(constants), faults


def main(path: str) -> None:
    table = TABLE.read_text().replace("\\\n", "\n")
    reference = Reference(path)
    count, faults = find_faults(table, reference)

    for right, wrong in [("signaledV", "signalledV"), (", uint8_t)", ", int)"), ("= 85", "= 86")]:
        if find_faults(table.replace(right, wrong), reference)[1] == faults:
            faults.append(f"the check does not notice {wrong}")
    if faults:
        sys.exit("\n".join(faults))
    print(f"{count} selectors, classes and constants agree with Apple's headers")


if __name__ == "__main__":
    main(*sys.argv[1:])
