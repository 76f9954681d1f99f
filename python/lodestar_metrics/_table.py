"""A table of results that prints, shows in a notebook and converts to a frame."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._types import Array

#: Rows shown at each end of a table that is longer than three times this.
_END_ROWS = 20


def cell_text(value: Any) -> str:
    """One line of text for a value."""
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 0.001 <= round(abs(float(value)), 4) < 1e5 else f"{value:.3e}"
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    return "(missing)" if value is None else " ".join(str(value).splitlines())


class Table:
    """Named columns of equal length. `table["name"]` is a numpy array."""

    def __init__(self, columns: Mapping[Any, Array]) -> None:
        self._columns: dict[Any, Array] = dict(columns)

    @property
    def columns(self) -> list[Any]:
        """The names of the columns, in order."""
        return list(self._columns)

    def __getitem__(self, name: Any) -> Array:
        if name not in self._columns:
            raise KeyError(f"there is no column {name!r}; the columns are {self.columns}")
        return self._columns[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def to_pandas(self) -> Any:
        """The table as a pandas frame."""
        import pandas

        return pandas.DataFrame(self._columns)

    def to_polars(self) -> Any:
        """The table as a polars frame."""
        import polars

        def series(name: Any, column: Array) -> Any:
            values = column.tolist() if column.dtype.kind in "OM" else column
            try:
                return polars.Series(str(name), values)
            except TypeError:  # A polars column has one type.
                return polars.Series(str(name), [value if value is None else str(value) for value in values])

        return polars.DataFrame([series(*entry) for entry in self._columns.items()])

    def _shown(self) -> list[list[str]]:
        """Each column's name and cells, without the middle of a long table."""

        def cells(column: Array) -> list[str]:
            if len(column) <= 3 * _END_ROWS:
                return list(map(cell_text, column))
            return [*cells(column[:_END_ROWS]), "...", *cells(column[-_END_ROWS:])]

        return [[cell_text(name), *cells(column)] for name, column in self._columns.items()]

    def _footer(self) -> str:
        """A line below the table."""
        return f"{len(self):,} rows" if len(self) > 3 * _END_ROWS else ""

    def __repr__(self) -> str:
        padded = []
        for cells, column in zip(self._shown(), self._columns.values(), strict=True):
            side, width = ">" if column.dtype.kind in "fiu" else "<", max(map(len, cells))
            padded.append([f"{cell:{side}{width}}" for cell in cells])
        lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
        return "\n".join([*lines, self._footer()]).rstrip()

    def _repr_html_(self) -> str:
        from html import escape

        sides = ["right" if column.dtype.kind in "fiu" else "left" for column in self._columns.values()]

        def row(tag: str, cells: tuple[str, ...]) -> str:
            pairs = zip(sides, map(escape, cells), strict=True)
            return "".join(
                f'<{tag} style="text-align: {side}; white-space: nowrap">{cell}</{tag}>'
                for side, cell in pairs
            )

        head, *body = zip(*self._shown(), strict=True)
        rows = "".join(f"<tr>{row('td', cells)}</tr>" for cells in body)
        footer = self._footer() and f"<p>{escape(self._footer())}</p>"
        # The classes keep MathJax from reading dollar signs in names as formulas.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table><thead><tr>{row("th", head)}</tr></thead>'
            f"<tbody>{rows}</tbody></table>{footer}</div>"
        )
