"""Matrices of which only a few rows are not zero, such as the gradient of a table."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InvalidArgumentError
from ._call import Array, Many, Tensor, check_writable, choose, operand, run_all

# As RowUpdate numbers them.
_UPDATES = {
    name: code
    for code, name in enumerate(
        ["assign", "add", "subtract", "subtract_from", "multiply", "divide", "divide_into"]
    )
}


class SelectedRows(NamedTuple):
    """The [height, width] matrix whose row rows[i] is values[i]. Repeated rows add up."""

    rows: Array
    values: Array
    height: int


def merge_rows(terms: Sequence[SelectedRows], *, mean: bool = False) -> SelectedRows:
    """The sum or the mean of the terms, with each row once and in ascending order."""
    heights = {term.height for term in terms}
    if len(heights) != 1:
        raise InvalidArgumentError(f"the terms must have one height, got {sorted(heights)}")
    (height,) = heights
    inputs = {"Rows": Many(t.rows for t in terms), "Values": Many(t.values for t in terms)}
    rows, values = run_all("merge_rows", inputs, ["Rows", "Values"], height=height, mean=mean)
    return SelectedRows(rows, values, height)


def update_rows(dense: Tensor, x: SelectedRows, update: str = "add") -> None:
    """Changes, in place, each row d of `dense` that x lists as s.

    Updates: "assign" (s), "add", "subtract" (d - s), "subtract_from" (s - d), "multiply",
    "divide" (d / s) and "divide_into" (s / d).
    """
    check_writable("dense", dense, x.rows, x.values)
    inputs = {"Dense": dense, "Rows": x.rows, "Values": x.values}
    run_all("update_rows", inputs, [], height=x.height, update=choose("update", update, _UPDATES))


def embedding_gradient(
    table: Tensor, ids: Tensor, gradient: Tensor, *, padding_id: int = -1
) -> SelectedRows:
    """The table's gradient from that of embedding(table, ids), as merged rows."""
    inputs = {"W": table, "Ids": ids, "Gradient": gradient}
    rows, values = run_all("embedding_rows", inputs, ["Rows", "Values"], padding_idx=padding_id)
    return SelectedRows(rows, values, operand(table).shape[0])
