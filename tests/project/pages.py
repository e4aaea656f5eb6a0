"""Usage: pages.py BUILD_FOLDER INSTALLED_PREFIX PAGE...

Checks each fenced block of the pages by what follows its fence, and refuses any other block.

c             A whole program is run. A fragment is compiled.
sh            Is run. A command that ends in `# prints TEXT` must print that.
cmake         Is built, in a project with the program `app`.
text usage    Agrees with the command's --help.
text output   Its lines were printed by a command further up the page.
LANGUAGE FILE Is written to that file, which a command further down must use.
LANGUAGE      Another test runs all such blocks of the page, with page_block or run_snippets.
"""

import os
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^ *(```|~~~)([^\n]*)\n(.*?)^ *\1", re.DOTALL | re.MULTILINE)
C_FLAGS = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-Iinclude"]

FRAGMENT = """#include <stdio.h>
#include <warmstart/warmstart.h>
enum { F32 };
extern ws_device *device;
extern ws_kernel_cache *cache;
extern ws_kernel_source source;
extern ws_graph *captured;
extern ws_executable *executable;
extern ws_buffer *scratch[];
void fragment(void) {
%s}
"""

PROJECT = """cmake_minimum_required(VERSION 3.20)
project(app C)
add_executable(app app.c)
"""

# Nothing here may change the machine or the build. Other tests run these commands for real.
SHELL = f"""set -o pipefail
make() {{ MAKEFLAGS= command make --dry-run -C {shlex.quote(str(ROOT))} "$@" >/dev/null; }}
scripts/setup() {{ {shlex.quote(str(ROOT / "scripts/setup"))} --check "$@"; }}
sudo() {{ [[ $1 == apt ]]; }}
"""


class Lapse(Exception):
    pass


def text_of(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


class Reader:
    """Follows one page from top to bottom, in a folder that looks like a built clone."""

    def __init__(self, build, prefix, folder):
        self.build, self.folder, self.printed, self.unused = build, folder, "", set()
        self.environment = os.environ | {
            "PATH": f"{build}:{os.environ['PATH']}",
            "CMAKE_PREFIX_PATH": str(prefix),
            "PKG_CONFIG_PATH": str(next(prefix.rglob("warmstart.pc")).parent),
        }
        shutil.copytree(ROOT / "tests/project/reader", folder, dirs_exist_ok=True)
        for target in (ROOT / "examples", ROOT / "include"):
            (folder / target.name).symlink_to(target)
        (folder / "build").symlink_to(build)

        header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (1024,)}".ljust(117) + b"\n"
        array = b"\x93NUMPY\1\0" + struct.pack("<H118s1024f", len(header), header, *range(1024))
        for name in ("x.npy", "y.npy"):
            (folder / name).write_bytes(array)

    def run(self, *words):
        done = subprocess.run(
            words,
            cwd=self.folder,
            env=self.environment,
            text=True,
            capture_output=True,
            check=False,
        )
        if done.returncode:
            raise Lapse(f"`{str(words[-1]).splitlines()[-1]}` failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def compile(self, *words):
        self.run(os.environ.get("CC", "cc"), *C_FLAGS, *words)

    def link(self, source, program):
        self.compile("-o", program, source, "-Lbuild", "-lwarmstart", "-lm", "-Wl,-rpath,build")

    def lacks_nvrtc_for(self, text):
        if "sm_90" not in text or os.environ.get("CI") == "true":
            return False
        try:
            self.run("warmstart", "kernel", "build", "examples/saxpy.cu", "saxpy", "--target=sm_90")
        except Lapse:
            print(f"skipped without NVRTC: {text.splitlines()[-1]}")
            return True
        return False

    def c(self, text):
        is_whole = "int main(" in text
        (self.folder / "block.c").write_text(text if is_whole else FRAGMENT % text)
        if is_whole:
            self.link("block.c", "block")
            self.printed += self.run("./block")
        else:
            self.compile("-fsyntax-only", "block.c")

    def sh(self, text):
        self.unused -= set(text.split())
        if self.lacks_nvrtc_for(text):
            return
        if "./app" in text:
            self.link("app.c", "app")
        for command in text.replace("\\\n", "").splitlines():
            output = self.run("bash", "-c", SHELL + command)
            self.printed += output
            wanted = re.search(r"# prints (.*)", command)
            if wanted and not re.search(rf"(?<!\S){re.escape(wanted[1])}(?!\S)", output):
                raise Lapse(f"`{command}` does not print that, but:\n{output}")

    def cmake(self, text):
        if not self.lacks_nvrtc_for(text):
            (self.folder / "CMakeLists.txt").write_text(PROJECT + text)
            self.run("cmake", "-S", ".", "-B", "made")
            self.run("cmake", "--build", "made")
            self.run("made/app")

    def usage(self, text):
        help_text = self.run(*text.split()[:3], "--help")
        parts = [text.split(" [")[0].strip(), *re.findall(r"(?<=\[)-[\w-]+", text)]
        if missing := [part for part in parts if part not in help_text]:
            raise Lapse(f"--help lacks {missing}")

    def output(self, text):
        if missing := set(text.splitlines()) - set(self.printed.splitlines()):
            raise Lapse(f"nothing printed {missing}, but:\n{self.printed}")

    def block(self, kind, text):
        """False if it is of no kind that is checked here."""
        match kind.split():
            case ["c" | "sh" | "cmake" as name] | ["text", "usage" | "output" as name]:
                getattr(self, name)(text)
            case [_, file] if "." in file:
                (self.folder / file).write_text(text)
                self.unused.add(file)
            case _:
                return False
        return True


def block_lapses(page, reader, other_tests):
    text = page.read_text()
    for block in BLOCK.finditer(text):
        line, kind = text.count("\n", 0, block.start()) + 1, block[2].strip()
        call = f'run_snippets("{page}")' if kind == "python" else f"page_block {page} {kind} "
        if call in other_tests and block[0].startswith("```"):
            continue
        try:
            if not reader.block(kind, textwrap.dedent(block[3])):
                raise Lapse(f"no test checks this block; see {Path(__file__).name}")
        except Lapse as lapse:
            yield f"{page}:{line}: {lapse}"
    yield from (f"{page}: no command uses {file}" for file in reader.unused)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def prose_lapses(page, public_names):
    prose = BLOCK.sub("", page.read_text())
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"\s]+)', re.sub("`.*?`", "", prose)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page}: {link} leads nowhere"

    # A name that ends in an underscore stands for all that start so.
    for name in set(re.findall(r"`((?:ws|WS|lux|LUX)_\w+)", prose)) - public_names:
        if not name.endswith("_") or not any(known.startswith(name) for known in public_names):
            yield f"{page}: no header has {name}"


def main():
    build, prefix, *pages = map(Path, sys.argv[1:])
    other_tests = text_of("tests/*/*.sh", "tests/python/**/*.py")
    public_names = set(re.findall(r"\w+", text_of("include/**/*.h")))
    lapses = []
    for page in pages:
        with tempfile.TemporaryDirectory() as folder:
            lapses += block_lapses(page, Reader(build, prefix, Path(folder)), other_tests)
        lapses += prose_lapses(page, public_names)
    sys.exit("\n".join(lapses) or None)


if __name__ == "__main__":
    main()
