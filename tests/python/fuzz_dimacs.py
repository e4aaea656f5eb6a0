"""A libFuzzer target for the DIMACS reader. It needs Atheris, and takes libFuzzer's options."""

import sys
import tempfile
from pathlib import Path

import warmstart as ws
from warmstart._dimacs import read_formula

SEED = b"c ind 1 2 0\nc p show 3 0\np cnf 3 2\n1 -2 0\nw 1 0.5\n2 +3 0\n%\n0\n"


def is_read(content, path):
    """A refusal must name the file, and a formula must read the same once it is written out."""
    path.write_bytes(content)
    try:
        formula = read_formula(path, None)
    except ws.Error as error:
        assert str(error).startswith(str(path)), error
        return False
    path.write_bytes(formula.to_dimacs())
    assert read_formula(path, None) == formula
    return True


if __name__ == "__main__":
    import atheris

    atheris.instrument_all()
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus")
        corpus.mkdir()
        (corpus / "seed").write_bytes(SEED)
        atheris.Setup([*sys.argv, str(corpus)], lambda data: is_read(data, Path(folder, "f")))
        atheris.Fuzz()
