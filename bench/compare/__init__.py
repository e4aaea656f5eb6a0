"""warmstart beside its peers. `python3 -m bench.compare --help` says how to run it."""
