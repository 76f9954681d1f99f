"""A silhouette that people can read."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ._types import Array, Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Steps in one cluster's outline; more would be finer than a pixel.
_OUTLINE_STEPS = 400
#: Cluster names that fit along the axis.
_NAMES = 28


@dataclass(frozen=True, eq=False, repr=False)
class SilhouetteReport:
    """The silhouette of a clustering, whole, by cluster and by row. It prints as a table.

    Attributes:
        score: The mean of `values`, noise aside.
        macro_score: The mean of `cluster_scores`, in which every cluster counts the same.
        values: Each row's silhouette; NaN for noise.
        neighbors: The label of each row's nearest other cluster; for noise, the noise label.
        clusters: The labels in increasing order, noise aside.
        cluster_sizes: The rows in each of `clusters`.
        cluster_scores: The mean value in each of `clusters`.
        coverage: The share of rows that are not noise.
    """

    score: float
    macro_score: float
    values: Floats
    neighbors: Array
    clusters: Array
    cluster_sizes: Integers
    cluster_scores: Floats
    coverage: float
    _memberships: Array
    _table: str

    def __repr__(self) -> str:
        return self._table

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each cluster's sorted values as a blade, and the score as a line. Needs matplotlib."""
        from matplotlib import colormaps, pyplot
        from matplotlib.collections import PolyCollection

        if ax is None:
            ax = pyplot.subplots(layout="constrained")[1]
        sizes = self.cluster_sizes
        ends = np.cumsum(sizes)
        tops = ends - sizes + np.arange(len(sizes)) * 0.15 * ends[-1] / len(sizes)
        by_cluster = np.split(
            self.values[np.argsort(self._memberships, kind="stable")][: ends[-1]], ends[:-1]
        )
        blades = [_blade(values, top) for values, top in zip(by_cluster, tops, strict=True)]
        colors = colormaps["tab10"](np.arange(len(sizes)) % 10)
        ax.add_collection(PolyCollection(blades, facecolors=colors, edgecolors=colors, linewidths=0.3))
        ax.axvline(0, color="0.4", linewidth=0.6)
        ax.axvline(self.score, color="black", linestyle="--", linewidth=1, label=f"mean {self.score:.3f}")
        height = tops[-1] + sizes[-1]
        named = _spaced(tops + sizes / 2, height / _NAMES)
        ax.set_yticks(
            (tops + sizes / 2)[named], [str(label) for label in self.clusters[named]], fontsize="small"
        )
        ax.set_xlim(min(np.nanmin(self.values), 0) - 0.05, 1)
        ax.set_ylim(1.01 * height, -0.01 * height)
        ax.set(xlabel="silhouette", ylabel="cluster")
        # Above the axes, where it hides no cluster.
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, frameon=False)
        return ax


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
