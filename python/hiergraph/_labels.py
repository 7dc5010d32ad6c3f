"""Labels in the forms that users hold them, as a column or a table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from hiergraph import _core
from hiergraph._inputs import Columns, is_frame, is_pandas, is_path, spell, to_numpy

NO_LABEL = "no_label"


class Indicators(list[str]):
    """The rows of a matrix of 0 and 1, as lists of the columns that hold a 1. For graphs, NaN is allowed."""

    def __init__(self, matrix: Any, of_graphs: bool) -> None:
        super().__init__(format_indicator_row(row, of_graphs) for row in matrix)
        self.width = matrix.shape[1]


def format_indicator_row(row: Any, of_graphs: bool) -> str:
    """A row of zeros needs a placeholder. For graphs it is marked as missing, so that it is not a class."""
    missing = [f"?{column}" for column in np.flatnonzero(row != row)]
    if len(missing) == len(row):
        return ""
    names = [*map(str, np.flatnonzero(row == 1)), *missing] or [f"?{NO_LABEL}" if of_graphs else NO_LABEL]
    return ";".join(names) + ";"


def label_column(labels: Any, of_graphs: bool = False) -> Any:
    array = to_numpy(labels)
    rows = array.ndim == 1 and len(array) > 0 and all(isinstance(row, list | np.ndarray) for row in array)
    if (
        rows
        and len({len(row) for row in array}) == 1
        and {spell(v) for row in array for v in row} <= ({"0", "1", ""} if of_graphs else {"0", "1"})
    ):
        array = np.array(array.tolist())
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim == 2 and of_graphs and array.dtype == object:  # None and pandas' NA are missing too
        array = np.where(np.vectorize(spell, [object])(array) == "", np.nan, array)
    if array.ndim == 2 and (np.isin(array, (0, 1)) | (of_graphs & (array != array))).all():
        return Indicators(array, of_graphs)
    if array.ndim != 1:
        raise _core.InputError(
            f"the labels have the shape {array.shape}; give one each, or columns of 0 and 1"
            + (" and NaN" if of_graphs else "")
        )
    return array


def is_table(labels: Any) -> bool:
    if is_path(labels) or is_frame(labels):
        return True
    return isinstance(labels, Mapping) and "label" in labels and not {"id", "graph"}.isdisjoint(labels)


def keys_of(labels: Any, ids: Any) -> Any:
    """The ids that come with the labels, or None if those go by position."""
    if isinstance(labels, Mapping):
        return list(labels)
    if not is_pandas(labels):
        return None
    index = labels.index.to_flat_index()
    if index.name is not None or index.dtype.kind not in "iu" or len(index) != len(ids):
        return index
    # Such an index may hold ids, or be left over from a frame's rows.
    texts, id_texts = list(map(spell, index)), list(map(spell, ids))
    if texts != id_texts and set(texts) == set(id_texts):
        raise _core.InputError(
            "the labels' index could hold ids or row numbers; pass labels.to_dict() to match them by id, "
            "or labels.to_numpy() to take them in the order of the ids"
        )
    return None


def label_table(labels: Any, choices: list[Columns]) -> Columns:
    """Each choice holds the columns that name the nodes, or the graphs. The first that fits is taken."""
    values = to_numpy(list(labels.values()) if isinstance(labels, Mapping) else labels)
    for left, rows in zip(range(len(choices), 0, -1), choices, strict=True):
        key, ids = next(iter(rows.items()))
        keys = keys_of(labels, ids)
        of_graphs = "id" not in rows
        if keys is None and values.shape[:1] == (len(ids),):
            return rows | {"label": label_column(values, of_graphs)}
        if keys is not None and (left == 1 or set(map(spell, keys)) <= set(map(spell, ids))):
            return {key: keys, "label": label_column(values, of_graphs)}
    column = label_column(values, of_graphs)
    key, ids = next(iter(choices[-1].items()))
    raise _core.InputError(f"there are {len(column):,} labels for {len(ids):,} {key}s")
