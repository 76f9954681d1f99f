"""The result of `evaluate`."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._table import Table, cell_text
from ._types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Evaluation(Table):
    """A table with one row for each slice, model and metric. `result["value"]` is a numpy array.

    The columns are the keys under their own names, `model`, `metric`, `n` (the slice's rows) and `value`.
    Resamples add `low`, `high` and `standard_error`, and to `differences` also `p_value`.
    A missing key is None. A value or an interval that does not exist is NaN.
    """

    def __init__(
        self,
        columns: Mapping[Any, Array],
        key_names: list[Any],
        *,
        confidence: float | None = None,
        baseline: Any = None,
        is_difference: bool = False,
        overall: Callable[[], Evaluation] | None = None,
        differences: Callable[[], Evaluation] | None = None,
    ) -> None:
        super().__init__(columns)
        self._key_names = key_names
        self._confidence = confidence
        self._baseline = baseline
        self._is_difference = is_difference
        # The related tables are laid out when they are first read.
        self._overall = overall
        self._differences = differences

    @cached_property
    def overall(self) -> Evaluation:
        """The same table over all rows."""
        return self if self._overall is None else self._overall()

    @cached_property
    def differences(self) -> Evaluation:
        """Each model minus the baseline, on the same rows and resamples."""
        if self._is_difference:
            raise AttributeError("this table holds the differences already")
        if self._differences is None:
            raise AttributeError("there are no differences: pass `baseline=`, a model's name, to evaluate")
        return self._differences()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a forest plot: a dot for each value and a line for its interval. Needs matplotlib.

        Without `ax`, each metric gets a panel with its own scale, and the first panel is returned:
        `result.plot().figure.savefig("forest.png")`. With `ax`, all metrics share it.
        """
        from ._forest import forest_plot

        return forest_plot(
            self,
            self._key_names,
            self.overall if self._key_names and self._overall is not None else None,
            self._caption(),
            self._is_difference,
            ax,
        )

    def _caption(self) -> str:
        parts = [f"each model minus {cell_text(self._baseline)}"] if self._is_difference else []
        if self._confidence is not None and "low" in self._columns:
            parts.append(f"{100 * self._confidence:.10g}% intervals")
        return ", ".join(parts)

    def _footer(self) -> str:
        return ", ".join(filter(None, [super()._footer(), self._caption()]))
