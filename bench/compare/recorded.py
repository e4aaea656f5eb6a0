"""Times of peers that were recorded earlier, from a file of tab-separated values.

Its columns are `gpu`, `circuit` and `batch`, and then one of microseconds for each peer, named such
as `xlog_f64_us`, with a dash for a cell that was not run. A column `experiment_*` is not a peer's.
"""

from __future__ import annotations

import csv
from pathlib import Path

from .turns import Record


def read(path: Path, model: str) -> list[Record]:
    """The times for this model of GPU."""
    with path.open(newline="") as file:
        lines = list(csv.DictReader(file, delimiter="\t"))
    try:
        return [
            {
                "circuit": line["circuit"],
                "rows": int(line["batch"]),
                "peer": column.rsplit("_", 2)[0].replace("_", "-"),
                "mode": "recorded",
                "seconds": float(text) * 1e-6,
            }
            for line in lines
            if line["gpu"] in model
            for column, text in line.items()
            if column.endswith("_us") and not column.startswith("experiment") and text != "-"
        ]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a table of recorded times: {error!r}") from None
