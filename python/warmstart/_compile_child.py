"""A program, `_compile_child.py pysdd|d4 CNF OUTPUT`, for the compilers that are Python packages.

Neither can be interrupted, and either may exit or abort, so they get a process of their own.
"""

import importlib
import os
import sys
from pathlib import Path


def compile_with_pysdd(formula: str, output: str) -> None:
    sdd = importlib.import_module("pysdd.sdd")
    clauses = sdd.Fnf.from_cnf_file(os.fsencode(formula))
    manager = sdd.SddManager(vtree=sdd.Vtree(var_count=clauses.var_count, vtree_type="balanced"))
    manager.set_options(sdd.CompilerOptions())
    manager.save(os.fsencode(output), manager.fnf_to_sdd(clauses))


def compile_with_d4(formula: str, output: str) -> None:
    solver = importlib.import_module("py_d4").Solver(formula)
    Path(output).write_text(solver.compile().getNNFString())


if __name__ == "__main__":
    {"pysdd": compile_with_pysdd, "d4": compile_with_d4}[sys.argv[1]](*sys.argv[2:])
