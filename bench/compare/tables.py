"""Tables of text, for a terminal or for a Markdown page."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass

NOTE_WIDTH = 104


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""

    def is_numeric(self, column: int) -> bool:
        cells = [row[column] for row in self.rows if row[column]]
        return 2 * sum(cell[0] in "0123456789>" for cell in cells) > len(cells)

    def text(self) -> str:
        columns = range(len(self.header))
        lines = [self.header, *self.rows]
        widths = [max(len(line[column]) for line in lines) for column in columns]
        pads = [str.rjust if self.is_numeric(column) else str.ljust for column in columns]
        body = [
            "  ".join(pads[column](line[column], widths[column]) for column in columns).rstrip()
            for line in lines
        ]
        return "\n".join([self.title, "", *body, *self._note_lines()])

    def markdown(self) -> str:
        rule = "".join(
            "--:|" if self.is_numeric(column) else "---|" for column in range(len(self.header))
        )
        header, *body = ["| " + " | ".join(line) + " |" for line in [self.header, *self.rows]]
        return "\n".join([f"### {self.title}", "", header, f"|{rule}", *body, *self._note_lines()])

    def _note_lines(self) -> list[str]:
        return ["", *textwrap.wrap(self.note, NOTE_WIDTH)] if self.note else []


def figure(value: float) -> str:
    """Three significant digits, or every digit before the point."""
    decimals = 0 if value >= 99.95 else 1 if value >= 9.995 else 2 if value >= 0.9995 else 3
    return f"{value:,.{decimals}f}"


def microseconds(seconds: float | None) -> str:
    return "" if seconds is None else figure(seconds * 1e6)


def times(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{ratio:,.0f}×" if ratio >= 99.5 else f"{ratio:.{1 if ratio >= 3 else 2}f}×"
