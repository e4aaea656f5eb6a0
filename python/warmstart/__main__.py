"""The `warmstart` command, which is a C program inside the package."""

import os
import signal
import sys
from pathlib import Path

from . import _native


def main() -> None:
    program = Path(_native.__file__).with_name("bin") / "warmstart"

    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["warmstart", *sys.argv[1:]])


if __name__ == "__main__":
    main()
