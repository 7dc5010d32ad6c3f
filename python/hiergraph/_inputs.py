"""Frames, arrays and Python values as the engine's tables and matrices."""

from __future__ import annotations

import datetime
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from hiergraph import _core
from hiergraph._arrow import (
    CategoryArray,
    Frame,
    ImportedColumn,
    check_unique_names,
    convert_arrow,
    import_numpy,
    make_object_array,
)

Columns = dict[str, Any]

ID_NAMES = ("id", "node", "node_id", "nodeid", "vertex")


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_pandas(value: object) -> bool:
    return hasattr(value, "iloc")


def is_sparse(value: object) -> bool:
    return hasattr(value, "tocoo")


def is_frame(value: Any) -> bool:
    return isinstance(value, Frame) or (is_pandas(value) and value.ndim == 2)


def is_categorical(values: Any) -> bool:
    if isinstance(values, ImportedColumn):
        return values.info.is_categorical
    return (
        isinstance(values, CategoryArray)
        or getattr(getattr(values, "dtype", None), "name", None) == "category"
    )


def is_pandas_extension(values: Any) -> bool:
    """Returns whether `values` is a pandas column with a nullable, categorical, string or Arrow dtype."""
    return hasattr(values, "factorize") and not isinstance(values.dtype, np.dtype)


def is_arrow_backed(values: Any) -> bool:
    return is_pandas_extension(values) and getattr(values.dtype, "storage", "").startswith("pyarrow")


def get_arrow_array(values: Any) -> Any:
    """Returns the PyArrow array behind a pandas column, which must be Arrow-backed."""
    return getattr(values, "array", values).__arrow_array__()


def convert_pandas_extension(values: Any) -> Any:
    values = getattr(values, "array", values)
    is_missing = np.asarray(values.isna())
    array = np.asarray(values[~is_missing])
    if is_missing.any():  # NumPy's own conversion would round integers to floats
        present = array
        array = np.full(len(values), None, present.dtype if present.dtype.kind == "f" else object)
        array[~is_missing] = make_object_array(list(present))
    return array.view(CategoryArray) if is_categorical(values) else array


def to_numpy(values: Any) -> Any:
    """Also converts a PyTorch tensor on any device. Integers stay exact, with None for a missing value."""
    values = convert_arrow(get_arrow_array(values) if is_arrow_backed(values) else values)
    if isinstance(values, ImportedColumn):
        return values.to_numpy()
    if isinstance(values, CategoryArray):
        return values
    if is_pandas_extension(values):
        return convert_pandas_extension(values)
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        return values.to_dense().numpy()
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(object), np.nan)
    if isinstance(values, list | tuple | range):  # NumPy would turn mixed values into text or floats
        return make_object_array(values)
    return np.asarray(values)


def spell(value: Any) -> str:
    """A value as a file would have it: blank for a gap, 7 for 7.0, and a;b for several."""
    if isinstance(value, np.datetime64):
        return "" if np.isnat(value) else str(value.astype("M8[us]").item())
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, set | frozenset):
        return ";".join(sorted(map(spell, value)))
    if isinstance(value, list | np.ndarray):
        return ";".join(map(spell, value.ravel() if isinstance(value, np.ndarray) else value))
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, float | np.floating):
        return (
            ""
            if np.isnan(value)
            else str(int(value))
            if float(value).is_integer() and abs(float(value)) < 2**53
            else str(value)
        )
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        return str(value.astimezone(datetime.timezone.utc))
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return spell(np.timedelta64(value) / np.timedelta64(1, "s"))
    if isinstance(value, complex | np.complexfloating):
        raise TypeError(f"{value} is not a real number")
    if isinstance(value, tuple):
        return f"({', '.join(map(spell, value))})"
    return str(value)


def split_index(frame: Any) -> tuple[list[tuple[str | None, Any]], Columns]:
    """Returns the name and values of each index level, and the columns. An unnamed range has no levels."""
    if isinstance(frame, Frame):
        columns = dict(frame)
        levels: list[tuple[str | None, Any]] = [
            # PyArrow gives an unnamed level such a name.
            (None, to_numpy(columns.pop(name)))
            if name.startswith("__index_level_")
            else (name, columns.pop(name))
            for name in frame.index_names
        ]
        return levels, columns
    check_unique_names(map(str, frame.columns))
    columns = {str(name): values for name, values in frame.items()}
    if frame.index.name is None and type(frame.index).__name__ == "RangeIndex":
        return [], columns
    levels = [
        (None if name is None else str(name), frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
    ]
    return levels, columns


def make_ids(levels: list[tuple[str | None, Any]]) -> Any:
    """Returns the values of one level, or tuples of several."""
    return levels[0][1] if len(levels) == 1 else list(zip(*(values for _, values in levels), strict=True))


def is_unnamed_integer_index(levels: list[tuple[str | None, Any]]) -> bool:
    """Returns whether the index could be the row numbers that filtering or sorting leaves."""
    return len(levels) == 1 and levels[0][0] is None and levels[0][1].dtype.kind in "iu"


def has_fractions(values: Any) -> bool:
    array = to_numpy(values)
    return array.dtype.kind == "f" and bool((np.modf(array)[0] > 0).any())


def frame_columns(frame: Any, key: str | None) -> Columns:
    """Returns the index as leading columns, as to_csv writes it, and then the other columns.

    With a `key`, an unnamed index is the column of that name if there is none. One of integers is so only if
    the first column cannot hold the ids.
    """
    levels, columns = split_index(frame)
    if key is not None and levels and all(name is None for name, _ in levels):
        key_names = ID_NAMES if key == "id" else (str(key).lower(),)
        has_key = any(name.lower() in key_names for name in columns) or (
            is_unnamed_integer_index(levels) and not has_fractions(next(iter(columns.values()), []))
        )
        return columns if has_key else {str(key): make_ids(levels)} | columns
    names = [name or (f"level_{level}" if len(levels) > 1 else "") for level, (name, _) in enumerate(levels)]
    return {
        name: values for name, (_, values) in zip(names, levels, strict=True) if name not in columns
    } | columns


def table_columns(table: Any, what: str, key: str | None = None) -> Columns:
    table = convert_arrow(table)
    if is_frame(table):
        return frame_columns(table, key)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return {name: table[name] for name in table.dtype.names}
    if isinstance(table, Mapping):
        return {str(name): values for name, values in table.items()}
    raise TypeError(f"{what} must be a frame, a dictionary of columns or a path, not {type(table).__name__}")


def check_not_unknown_frame(value: Any, what: str) -> None:
    """Rejects a table of another library, whose column names an array would lose."""
    if hasattr(value, "columns"):
        raise TypeError(
            f"{what} is a {type(value).__name__}; convert it to a pandas, Polars or PyArrow table"
        )


def pair_columns(pairs: Any, what: str, names: tuple[str, ...] = ("source", "target", "weight")) -> Columns:
    """Of a table, or of rows of a source, a target and perhaps a weight, whose columns get `names`."""
    pairs = convert_arrow(pairs)
    if is_pandas(pairs) or isinstance(pairs, dict) or getattr(getattr(pairs, "dtype", None), "names", None):
        return table_columns(pairs, what)
    check_not_unknown_frame(pairs, what)
    if hasattr(pairs, "shape"):
        array = to_numpy(pairs)
        if array.shape == (2, 3):
            raise _core.InputError(f"{what} could be three pairs, or two with weights; give a list of rows")
        if array.ndim == 2 and (array.shape[1] in (2, 3) or array.shape[0] == 2):
            return dict(zip(names, array.T if array.shape[1] in (2, 3) else array, strict=False))
        raise _core.InputError(
            f"{what} has the shape {array.shape}; it needs a row for each pair, and 2 or 3 columns"
        )
    try:
        rows = [tuple(row) if isinstance(row, tuple | list | np.ndarray) else () for row in pairs]
    except TypeError:
        raise TypeError(
            f"{what} must be a frame, an array, pairs or a path, not {type(pairs).__name__}"
        ) from None
    if {len(row) for row in rows} not in (set(), {2}, {3}):
        raise _core.InputError(f"each row of {what} needs a source and a target, and all or none a weight")
    return dict(zip(names, zip(*rows, strict=True) if rows else ((), ()), strict=False))


class Source:
    """What is needed to give a column's values back as they came."""

    def __init__(self, values: Any) -> None:
        self.values = convert_arrow(values)
        self.has_strings = False
        self.imported: ImportedColumn | None = None
        self._spelled: dict[str, Any] = {}

    @cached_property
    def originals(self) -> dict[str, Any]:
        """By their text, the values that are not strings or numbers of a numeric dtype."""
        column = self.imported
        if column is None or column.has_strings or column.has_numbers:
            return self._spelled
        return dict(zip(column.table.get_text(column.index), to_numpy(self.values), strict=True))

    def spell(self, value: Any) -> str:
        text = spell(value)
        if isinstance(value, str):
            self.has_strings = True
        else:
            self._spelled[text] = value
        return text

    def is_declared_text(self) -> bool:
        """Returns whether the column is categorical, or has only strings and missing values."""
        return is_categorical(self.values) or (self.has_strings and not any(self._spelled))


def mark_single_numbers(cells: list[Any]) -> list[Any]:
    """Formats [7] as "7;" in a column that also has longer lists, so that it is not read as numbers."""
    first = next((cell for cell in cells if cell is not None), None)
    if isinstance(first, str) or not any(
        isinstance(cell, list | np.ndarray) and ";" in spell(cell) for cell in cells
    ):
        return cells
    return [
        f"{spell(cell)};"
        if isinstance(cell, list | np.ndarray) and spell(cell).lstrip("-").isdigit()
        else cell
        for cell in cells
    ]


def import_pandas_extension(source: Source) -> ImportedColumn | None:
    array = getattr(source.values, "array", source.values)
    if is_categorical(array):
        used = array.remove_unused_categories()
        return import_numpy(used.codes, used.codes < 0, categories=list(map(source.spell, used.categories)))
    if getattr(array.dtype, "tz", None) is not None:
        return import_numpy(np.asarray(array.tz_convert(None)), zone="UTC")
    if hasattr(array.dtype, "numpy_dtype") and array.dtype.kind in "biuf":  # a nullable dtype
        return import_numpy(array.to_numpy(array.dtype.numpy_dtype, na_value=0), np.asarray(array.isna()))
    return None


def import_vectors(cells: Any) -> ImportedColumn | None:
    """Returns None unless each of the objects `cells` is missing or a list of numbers of one length."""
    vectors, is_missing = [], np.ones(len(cells), bool)
    for row, cell in enumerate(cells):
        if (
            isinstance(cell, list | np.ndarray)
            and np.ndim(cell[:1] if isinstance(cell, list) else cell) == 1
            and len(cell)
        ):
            vectors.append(cell)
            is_missing[row] = False
        elif isinstance(cell, str) or spell(cell):
            return None
    try:
        present = np.array(vectors)
    except ValueError:  # the lengths differ
        return None
    if not vectors or present.dtype.kind not in "iuf":
        return None
    matrix = np.zeros((len(cells), present.shape[1]), present.dtype)
    matrix[~is_missing] = present
    return import_numpy(matrix, is_missing)


def add_column(table: _core.Input, name: str, source: Source) -> None:
    values = source.values
    column = import_pandas_extension(source) if is_pandas_extension(values) else None
    if isinstance(values, ImportedColumn):
        column, source.has_strings = values, values.has_strings
    if column is None:
        array = to_numpy(values)
        if array.ndim != 1:
            raise _core.InputError(
                f"the column {name!r} has the shape {array.shape}; give a matrix as features"
            )
        column = import_vectors(array) if array.dtype == object else import_numpy(array)
    if column is None:
        cells = array.tolist() if name == "label" else mark_single_numbers(array.tolist())
        source.has_strings = table.add_objects(name, cells, source.spell)
    else:
        source.imported = column
        table.add_column(name, column.table, column.index)


def make_sources(columns: Columns) -> dict[str, Source]:
    """Imports the Arrow-backed columns of pandas as one table, whose columns the engine reads in parallel."""
    arrays = {name: get_arrow_array(values) for name, values in columns.items() if is_arrow_backed(values)}
    if len(set(map(len, arrays.values()))) == 1:
        import pyarrow as pa

        arrays = convert_arrow(pa.table(arrays))
    return {name: Source(values) for name, values in (columns | arrays).items()}


def to_table(sources: Mapping[str, Source]) -> _core.Input:
    table = _core.Input()
    for name, source in sources.items():
        add_column(table, name, source)
        if source.is_declared_text():
            table.declare_text()
    return table


def without_ids(features: Any) -> tuple[list[str] | None, Any]:
    """Returns the ids with which a frame of features names its rows, or None, and the matrix."""
    frame = features.to_frame() if is_pandas(features) and features.ndim == 1 else features
    if not is_frame(frame):
        check_not_unknown_frame(features, "features")
        return None, features
    levels, columns = split_index(frame)
    key = next((name for name in columns if name.lower() in ID_NAMES), None)
    ids = None
    if key is not None:
        ids = list(map(spell, to_numpy(columns.pop(key))))
    elif levels and not is_unnamed_integer_index(levels):
        ids = list(map(spell, to_numpy(make_ids(levels))))
    if not columns:
        raise _core.InputError("features has no column other than the ids")
    return ids, np.column_stack([to_floats(values) for values in columns.values()])


def to_floats(values: Any) -> Any:
    array = values.to_matrix() if isinstance(values, ImportedColumn) else None
    if array is None:
        array = np.asarray(values) if isinstance(values, list | tuple) else to_numpy(values)
    if array.dtype.kind not in "biufO" or is_categorical(array):
        kind = "categories" if is_categorical(array) else array.dtype
        raise TypeError(f"features must be real numbers, not {kind}; other columns go into the node table")
    if array.dtype == object and array.ndim == 1 and any(isinstance(v, list | np.ndarray) for v in array):
        array = array.tolist()  # a column of vectors
    with np.errstate(over="ignore"):  # what overflows is then refused as not finite
        return np.asarray(array, np.float32, order="C")


def to_matrix(features: Any) -> _core.Input:
    if is_sparse(features) and features.ndim == 2:
        entries = features.tocoo()
        rows, columns = (np.ascontiguousarray(part, np.int64) for part in (entries.row, entries.col))
        return _core.Input.sparse(entries.shape[0], entries.shape[1], rows, columns, to_floats(entries.data))
    array = to_floats(features.toarray() if is_sparse(features) else features)
    if array.ndim not in (1, 2):
        raise _core.InputError(f"features has the shape {array.shape}; it needs a row for each node")
    return _core.Input.dense(array[:, None] if array.ndim == 1 else array)
