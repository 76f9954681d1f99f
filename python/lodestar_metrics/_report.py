"""A silhouette that people can read."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ._table import Table, cell_text
from ._types import Array, Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Steps in one cluster's outline; more would be finer than a pixel.
_OUTLINE_STEPS = 400
#: Points of height for a cluster's name, and the characters of it that are shown.
_NAME_POINTS = 12
_NAME_LENGTH = 40


def plain_text(name: Any) -> str:
    """A user's name for a plot: one short line, which matplotlib will not read as a formula."""
    text = cell_text(str(name))
    if len(text) > _NAME_LENGTH:
        # Long names often differ only at their ends.
        text = f"{text[: _NAME_LENGTH - 17]}…{text[-16:]}"
    return text.replace("$", r"\$")


@dataclass(frozen=True, eq=False, repr=False)
class SilhouetteReport(Table):
    """The silhouette of a clustering, whole, by cluster and by row. As a table it has a row a cluster.

    Attributes:
        score: The mean of `values`, noise aside.
        macro_score: The mean of `cluster_scores`, in which every cluster counts the same.
        values: Each row's silhouette; NaN for noise.
        neighbors: The label of each row's nearest other cluster; for noise, the noise label.
        clusters: The labels in increasing order, noise aside.
        cluster_sizes: The rows in each of `clusters`.
        cluster_scores: The mean value in each of `clusters`.
        cluster_negative_shares: The share of values below 0 in each of `clusters`.
        cluster_neighbors: The most common of `neighbors` in each of `clusters`.
        coverage: The share of rows that are not noise.
    """

    score: float
    macro_score: float
    values: Floats
    neighbors: Array
    clusters: Array
    cluster_sizes: Integers
    cluster_scores: Floats
    cluster_negative_shares: Floats
    cluster_neighbors: Array
    coverage: float
    _memberships: Array
    _table: str

    def __post_init__(self) -> None:
        columns = {
            "cluster": self.clusters,
            "size": self.cluster_sizes,
            "silhouette": self.cluster_scores,
            "negative_share": self.cluster_negative_shares,
            "neighbor": self.cluster_neighbors,
        }
        object.__setattr__(self, "_columns", columns)

    def __repr__(self) -> str:
        return self._table

    def _noise_note(self) -> str:
        noise = len(self.values) - int(self.cluster_sizes.sum())
        return f"{noise:,} of {len(self.values):,} rows left out as noise" if noise else ""

    def _footer(self) -> str:
        means = f"mean {self.score:.4f}, macro {self.macro_score:.4f}, {len(self):,} clusters"
        return "; ".join(filter(None, [means, self._noise_note()]))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each cluster's sorted values as a blade, and the score as a line. Needs matplotlib."""
        from matplotlib import colormaps, pyplot
        from matplotlib.collections import PolyCollection

        sizes = self.cluster_sizes
        if ax is None:
            ax = pyplot.subplots(figsize=(7.5, np.clip(0.3 * len(sizes), 4.8, 12)), layout="constrained")[1]
        # About how many names fit along the axis, once the figure is laid out.
        room = ax.get_window_extent().height * 72 / ax.figure.dpi / _NAME_POINTS
        ends, bands = np.cumsum(sizes), _bands(sizes, room)
        middles = np.cumsum(bands) - bands / 2
        tops, height = middles - sizes / 2, bands.sum()
        by_cluster = np.split(
            self.values[np.argsort(self._memberships, kind="stable")][: ends[-1]], ends[:-1]
        )
        blades = [_blade(values, top) for values, top in zip(by_cluster, tops, strict=True)]
        colors = colormaps["tab10"](np.arange(len(sizes)) % 10)
        ax.add_collection(PolyCollection(blades, facecolors=colors, edgecolors=colors, linewidths=0.3))
        ax.axvline(0, color="0.4", linewidth=0.6)
        ax.axvline(self.score, color="black", linestyle="--", linewidth=1, label=f"mean {self.score:.3f}")
        named = _spaced(middles, 0.999 * height / room)
        ax.set_yticks(middles[named], list(map(plain_text, self.clusters[named].tolist())), fontsize="small")
        low, high = min(np.nanmin(self.values), 0), max(np.nanmax(self.values), 0)
        margin = 0.03 * (high - low) or 0.1
        ax.set_xlim(low - margin, high + margin)
        ax.set_ylim(1.01 * height, -0.01 * height)
        note = self._noise_note()
        ax.set(xlabel=f"silhouette ({note})" if note else "silhouette", ylabel="cluster")
        # Above the axes, where it hides no cluster.
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, frameon=False)
        return ax


def _bands(sizes: Integers, room: float) -> Floats:
    """Each cluster's height: its rows and a gap, or more if its name needs it and all names fit."""
    bands: Floats = sizes + 0.15 * sizes.mean()
    if len(sizes) > 0.9 * room:
        return bands
    # If the `i` smallest grow to the height of a name, the rest of the axis holds all the others.
    others = np.cumsum(np.sort(bands)[::-1])[::-1]
    return bands.clip(np.max(others / (room - np.arange(len(sizes)))))


def _blade(values: Floats, top: float) -> Floats:
    """The outline of one cluster, best value first."""
    edges = np.linspace(0, len(values), min(len(values), _OUTLINE_STEPS) + 1)
    ranks = np.linspace(0, len(values) - 1, len(edges) - 1).round().astype(int)
    widths = np.sort(values)[::-1][ranks]
    return np.column_stack([np.r_[0, np.repeat(widths, 2), 0], top + np.repeat(edges, 2)])


def _spaced(places: Array, gap: float) -> list[int]:
    """The indices of increasing places that keep `gap` apart."""
    chosen = [0]
    for index, place in enumerate(places):
        if place - places[chosen[-1]] >= gap:
            chosen.append(index)
    return chosen
