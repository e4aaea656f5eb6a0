"""The README's plot: for each cell, warmstart's time beside the fastest peer's, as SVG."""

from __future__ import annotations

import math
from dataclasses import dataclass
from xml.sax.saxutils import escape

from . import figures, targets
from .figures import Cell, short_name
from .tables import times
from .turns import Record

OURS, PEER, INK, FAINT, RULE = "#d9480f", "#5c6f82", "#1f2328", "#59636e", "#e4e8ec"
WIDTH, MARGIN, NAMES, GAP, GAIN = 900, 20, 150, 22, 40
TOP, ROW, BOTTOM = 112, 25, 40
LABEL_WIDTH = 42
UNITS = ["µs", "ms", "s"]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def line(x: float, y: float, to_x: float, to_y: float, style: str) -> str:
    return f'<path d="M{x:.1f} {y:.1f}L{to_x:.1f} {to_y:.1f}" {style}/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" fill="{colour}"/>'


@dataclass
class Axis:
    """Logarithmic, over whole powers of ten of microseconds."""

    left: float
    width: float
    first: int
    last: int

    def at(self, seconds: float) -> float:
        share = (math.log10(seconds * 1e6) - self.first) / (self.last - self.first)
        return self.left + self.width * share

    def draw(self, bottom: float) -> list[str]:
        shapes = []
        step = math.ceil(LABEL_WIDTH * (self.last - self.first) / self.width)
        for power in range(self.first, self.last + 1):
            x = self.at(10.0 ** (power - 6))
            unit = min(max(power // 3, 0), len(UNITS) - 1)
            label = f"{10.0 ** (power - 3 * unit):g} {UNITS[unit]}"
            shapes.append(line(x, TOP - ROW / 2, x, bottom, f'stroke="{RULE}"'))
            if (power - self.first) % step == 0:
                style = f'text-anchor="middle" font-size="10" fill="{FAINT}"'
                shapes.append(text(x, bottom + 15, label, style))
        return shapes


def panel(cells: list[Cell], names: list[str], left: float, width: float) -> list[str]:
    seconds = [s for cell in cells for s in (cell.seconds(), figures.seconds_of(cell.peers)) if s]
    first = math.floor(math.log10(min(seconds) * 1e6))
    axis = Axis(
        left, width - GAIN, first, max(first + 1, math.ceil(math.log10(max(seconds) * 1e6)))
    )

    shapes = axis.draw(TOP + (len(names) - 0.5) * ROW)
    shapes.append(text(left, TOP - ROW, f"Batch {cells[0].rows:,}", 'font-weight="600"'))
    for cell in cells:
        y = TOP + names.index(cell.circuit) * ROW
        ours, peer = axis.at(cell.seconds() or 0), figures.seconds_of(cell.peers)
        if peer:
            style = f'text-anchor="end" font-weight="600" fill="{OURS}"'
            shapes.append(line(ours, y, axis.at(peer), y, 'stroke="#b9c2cb" stroke-width="2"'))
            shapes += [
                dot(axis.at(peer), y, PEER),
                text(left + width - 4, y + 4, times(cell.speedup()), style),
            ]
        shapes.append(dot(ours, y, OURS))
    return shapes


def subject(results: Record) -> tuple[list[Cell], str]:
    """The GPU's cells, or without any, the CPU's."""
    gpu, cpu = (results["parts"].get(name, {}) for name in ("gpu", "cpu"))
    if gpu.get("cells"):
        return figures.gpu_cells(gpu), gpu["floor"]["model"]
    ours = [cell for cell in cpu.get("cells", []) if cell["rows"] <= 128]
    return figures.cells(ours, cpu.get("peers", [])), f"{results['machine']['model']}, one thread"


def draw(results: Record) -> str | None:
    """None if the results have no cells to draw."""
    every_cell, model = subject(results)
    cells = [cell for cell in every_cell if cell.seconds()]
    if not cells:
        return None

    edges = {cell.circuit: cell.edges for cell in cells}
    batches = sorted({cell.rows for cell in cells})
    mean = targets.mean_of({cell.label: cell.speedup() for cell in cells})
    title = "log Z and every gradient"
    title += f": {times(mean)} as fast as the fastest peer (geometric mean)" if mean else ""
    peers = {
        figures.peer_name(peer).split(",")[0].split()[0] for cell in cells for peer in cell.peers
    }

    shapes = [
        text(MARGIN, 30, title, 'font-size="17" font-weight="600"'),
        dot(MARGIN + 5, 51, OURS),
        text(MARGIN + 16, 55, "warmstart, smoothed, f64"),
        text(
            WIDTH - MARGIN,
            55,
            f"{model}. Further left is faster.",
            f'text-anchor="end" fill="{FAINT}"',
        ),
        text(
            MARGIN + NAMES, TOP - ROW, "edges", f'text-anchor="end" font-size="10" fill="{FAINT}"'
        ),
    ]
    if mean:
        shapes.append(dot(MARGIN + 200, 51, PEER))
        shapes.append(text(MARGIN + 211, 55, f"the fastest of {' and '.join(sorted(peers))}"))
    for row, (circuit, count) in enumerate(edges.items()):
        y = TOP + row * ROW + 4
        size = f"{count / 1e6:.1f}M" if count >= 1e6 else f"{count / 1e3:.{int(count < 1e4)}f}K"
        shapes.append(text(MARGIN, y, short_name(circuit)))
        shapes.append(
            text(MARGIN + NAMES, y, size, f'text-anchor="end" font-size="10" fill="{FAINT}"')
        )

    step = (WIDTH - 2 * MARGIN - NAMES) / len(batches)
    for column, rows in enumerate(batches):
        left = MARGIN + NAMES + GAP + column * step
        shapes += panel(
            [cell for cell in cells if cell.rows == rows], list(edges), left, step - GAP
        )

    height = TOP + (len(edges) - 0.5) * ROW + BOTTOM
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:.0f}" '
            f'width="{WIDTH}" font-family="Helvetica, Arial, sans-serif" font-size="12" '
            f'fill="{INK}">',
            f"<title>{escape(title)}</title>",
            f'<rect width="{WIDTH}" height="{height:.0f}" rx="6" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )
