"""The forest plot of an evaluation."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ._table import Table, cell_text

_PANELS_ACROSS = 4
#: More metrics than this, such as one for each of many classes, share one panel.
_MOST_PANELS = 12
#: With more lines than this, only some are named.
_MOST_NAMES = 150
_LONGEST_NAME = 36
_MARKERS = "osD^vPX"


class _Estimate(NamedTuple):
    #: The slice's place in the table, which tells apart keys that read alike, and its name.
    slice: tuple[int, str]
    model: Any
    metric: Any
    value: float
    low: float
    high: float


_OVERALL = (-1, "overall")


def forest_plot(
    table: Table, key_names: list[Any], overall: Table | None, caption: str, mark_zero: bool, ax: Axes | None
) -> Axes:
    """Draw the slices from the top down, and `overall` below them."""
    estimates = _estimates(table, key_names) + ([] if overall is None else _estimates(overall, []))
    slices = list(dict.fromkeys(each.slice for each in estimates))
    models = list(dict.fromkeys(each.model for each in estimates))
    metrics = list(dict.fromkeys(each.metric for each in estimates))
    if ax is None and 0 < len(metrics) <= _MOST_PANELS:
        groups = [[metric] for metric in metrics]
    else:
        groups = [metrics]
    panels = [ax] if ax else _new_panels(len(groups), len(groups[0]) * len(slices), len(models))

    for panel, group in zip(panels, groups, strict=True):
        lines = [(metric, each) for metric in group for each in slices]
        _draw(panel, estimates, lines, models)
        if len(group) == 1:
            names = [name for _, (_, name) in lines]
            panel.set_xlabel(_text(group[0]))
        else:
            names = [_text(metric) + (f": {name}" if key_names else "") for metric, (_, name) in lines]
        step = ceil(len(lines) / _MOST_NAMES) or 1
        named = range(len(lines))[::-step]
        panel.set_yticks(named, [names[line] for line in named], fontsize="small")
        if mark_zero:
            panel.axvline(0, color="0.3", linewidth=0.8, zorder=1)

    first = panels[0]
    first.set_ylabel(", ".join(map(_text, key_names)))
    shown = models if len(models) > 1 or mark_zero else []
    handles = [Line2D([], [], **_style(index)) for index in range(len(shown))]
    labels = list(map(_text, shown))
    options: dict[str, Any] = {"title": caption.replace("$", r"\$"), "ncols": 3, "frameon": False}
    # Above the panels, where it hides no estimate.
    if ax:
        ax.legend(handles, labels, loc="lower center", bbox_to_anchor=(0.5, 1), **options)
    else:
        first.figure.legend(handles, labels, loc="outside upper center", **options)
    return first


def _style(model: int) -> dict[str, Any]:
    return {"color": f"C{model}", "marker": _MARKERS[model % len(_MARKERS)], "markersize": 4}


def _text(name: Any) -> str:
    """A name that fits, and that matplotlib does not read as a formula."""
    text = cell_text(name)
    if len(text) > _LONGEST_NAME:
        text = f"{text[: _LONGEST_NAME // 2]}…{text[1 - _LONGEST_NAME // 2 :]}"
    return text.replace("$", r"\$")


def _estimates(table: Table, key_names: list[Any]) -> list[_Estimate]:
    slices = [_OVERALL] * len(table)
    places: dict[tuple[Any, ...], tuple[int, str]] = {}
    for row, key in enumerate(zip(*(table[name] for name in key_names), strict=True)):
        if key not in places:
            places[key] = (len(places), ", ".join(map(_text, key)))
        slices[row] = places[key]
    ends = [table[name] if name in table.columns else np.full(len(table), np.nan) for name in ("low", "high")]
    return list(map(_Estimate, slices, table["model"], table["metric"], table["value"], *ends, strict=True))


def _new_panels(count: int, lines: int, models: int) -> list[Axes]:
    down = ceil(count / _PANELS_ACROSS)
    across = ceil(count / down)
    height = min(lines * max(0.22, 0.08 * (models + 1)), 0.22 * _MOST_NAMES)
    size = (3.5 + 2.8 * across, 0.7 + down * (0.8 + height))
    figure, grid = pyplot.subplots(
        down,
        across,
        figsize=size,
        sharey=True,
        squeeze=False,
        layout="constrained",
        gridspec_kw={"wspace": 0.06},
    )
    for spare in grid.flat[count:]:
        figure.delaxes(spare)
    return list(grid.flat[:count])


def _draw(
    panel: Axes, estimates: list[_Estimate], lines: Sequence[tuple[Any, tuple[int, str]]], models: list[Any]
) -> None:
    """One line for each metric and slice, on which the models stand one below the other."""
    places = {line: place for place, line in enumerate(lines)}
    for index, model in enumerate(models):
        shift = 0.8 * ((index + 0.5) / len(models) - 0.5)
        rows = [
            (places[each.metric, each.slice] + shift, each.value, each.low, each.high)
            for each in estimates
            if each.model == model and (each.metric, each.slice) in places
        ]
        y, value, low, high = np.reshape(rows, (-1, 4)).T
        panel.hlines(y, low, high, color=f"C{index}", linewidth=1.3)
        panel.plot(value, y, linestyle="", **_style(index))
    # Alternate lines are shaded, so that the eye can follow one across the panels.
    if len(lines) <= _MOST_NAMES:
        for place, (_, each) in enumerate(lines):
            is_summary = each == _OVERALL and lines[0][1] != _OVERALL
            if is_summary or place % 2:
                shade = "0.85" if is_summary else "0.95"
                panel.axhspan(place - 0.5, place + 0.5, color=shade, linewidth=0, zorder=0)
    panel.set_ylim(max(len(lines), 1) - 0.5, -0.5)
    panel.tick_params(axis="y", length=0)
    panel.locator_params(axis="x", nbins=5)
    panel.spines[["top", "right", "left"]].set_visible(False)
