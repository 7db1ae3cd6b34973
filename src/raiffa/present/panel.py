"""One chart's place in a figure: its axes, and the words around them. Lengths are in points.

Text is measured and room made for it here, which is several times quicker than matplotlib's layout
engines and lets labels be placed before anything is rendered.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation, Transform

from raiffa.present.lettering import BOLDER, LEADING, SIZE, height, width, wrap
from raiffa.present.scales import Scale

MAX_LEGEND = 24
TITLE_SIZE = 11
_SWATCH = 3.6 * SIZE  # a legend's handle, with the gaps on either side of its text


@dataclass
class Panel:
    """Axes of a given size, inside margins that grow as words are set around them."""

    axes: Axes
    width: float
    height: float
    left: float = 2
    right: float = 2
    top: float = 4
    bottom: float = 2

    @property
    def size(self) -> tuple[float, float]:
        return self.left + self.width + self.right, self.top + self.height + self.bottom

    def place(self, x: float, y: float, page: tuple[float, float]) -> None:
        """Put the top left corner `x` across and `y` down a page of the given size."""
        across, down = page
        foot = 1 - (y + self.top + self.height) / down
        self.axes.set_position(((x + self.left) / across, foot, self.width / across, self.height / down))

    def offset(self, x: float, y: float, base: Transform | None = None) -> Transform:
        """Coordinates, by default those of the axes' box, moved by so many points."""
        shift = ScaledTranslation(x / 72, y / 72, self.axes.figure.dpi_scale_trans)
        return (base or self.axes.transAxes) + shift

    def x_axis(self, scale: Scale, label: str) -> None:
        self.axes.set_xscale("log" if scale.log else "linear")
        self.axes.set_xlim(scale.low, scale.high)
        scale.apply(self.axes.xaxis, scale.fitting(self.width))
        self.bottom += LEADING + 8
        text = wrap(label, self.width, 2)
        self.axes.set_xlabel(text)
        self.axes.xaxis.set_label_coords(0.5, 0, self.offset(0, -self.bottom))
        self.bottom += height(text) + 2

    def y_label(self, label: str) -> None:
        """Name the vertical axis above it, where no one need tilt their head."""
        text = wrap(label, self.size[0] - 4, 2)
        self.axes.set_ylabel(text, rotation=0, ha="left", va="bottom")
        self.axes.yaxis.set_label_coords(0, 1, self.offset(1 - self.left, self.top + 4))
        self.top += height(text) + 4

    def legend(self, entries: Mapping[str, Artist]) -> None:
        """A key beneath everything else, in as many columns as fit."""
        if not entries:
            return
        room = self.size[0]
        keys = [(wrap(label, room - _SWATCH, 2), key) for label, key in islice(entries.items(), MAX_LEGEND)]
        if len(entries) > MAX_LEGEND:
            keys.append((f"and {len(entries) - MAX_LEGEND:,} more", Line2D([], [], linestyle="")))
        texts, handles = zip(*keys, strict=True)
        rows = next((rows for rows in range(1, len(keys)) if _legend_width(texts, rows) <= room), len(keys))
        columns = -(-len(keys) // rows)
        indent = min(self.left, max(room - _legend_width(texts, rows), 0) / 2)
        spacing: dict[str, Any] = {
            "borderpad": 0,
            "borderaxespad": 0,
            "handletextpad": 0.6,
            "columnspacing": 1,
        }
        legend = self.axes.legend(
            handles,
            ["-"] * len(keys),
            ncols=columns,
            loc="upper left",
            bbox_to_anchor=(0, 0),
            bbox_transform=self.offset(indent - self.left + 2, -self.bottom - 8),
            **spacing,
        )
        for entry, text in zip(legend.get_texts(), texts, strict=True):
            entry.set_text(text)  # given to `legend`, a label that starts with _ may be dropped
        self.bottom += 8 + sum(sorted(height(text) + 3 for text in texts)[-rows:])

    def title(self, title: str) -> None:
        text = wrap(title, self.size[0] * SIZE / TITLE_SIZE / BOLDER)
        heading = self.axes.set_title(text, x=0, y=1, ha="left", va="bottom", size=TITLE_SIZE, weight="bold")
        heading.set_transform(self.offset(1 - self.left, self.top + 4))
        self.top += height(text) * TITLE_SIZE / SIZE + 6


def _legend_width(texts: tuple[str, ...], rows: int) -> float:
    """Matplotlib fills a legend column by column, and gives the first columns any odd entries."""
    columns = np.array_split([width(text) for text in texts], -(-len(texts) // rows))
    return sum(column.max() + _SWATCH for column in columns)
