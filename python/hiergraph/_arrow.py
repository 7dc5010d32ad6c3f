"""Passes Arrow data and NumPy arrays to the engine's importer, without PyArrow, Polars or pandas."""

from __future__ import annotations

import datetime
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from hiergraph import _core

# The Arrow format string of each NumPy number type, and the reverse.
FORMATS = dict(
    zip(
        map(np.dtype, ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8")),
        "cCsSiIlLefg",
        strict=True,
    )
)
DTYPES = {arrow_format: dtype for dtype, arrow_format in FORMATS.items()}


class Frame(dict[str, Any]):
    """The columns of an imported table, by name."""

    index_names: tuple[str, ...] = ()  # the columns that were the index of a pandas frame


class CategoryArray(np.ndarray[Any, Any]):
    """The values of a column that had a categorical type."""


def make_object_array(values: Any) -> Any:
    """Returns a 1-D array with one element for each of `values`, even if those are lists."""
    return np.fromiter(values, object, len(values))


def check_unique_names(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise _core.InputError(f"two columns are named {name!r}; rename one")


def get_cell_parser(arrow_format: str) -> Callable[[str], Any]:
    """Returns the function that converts the text of a cell of that type to a Python value."""
    if arrow_format in ("e", "f", "g") or arrow_format.startswith("tD"):
        return float
    if arrow_format.startswith("d:"):
        return int if arrow_format.split(",")[1] == "0" else float
    if arrow_format.startswith(("td", "ts", "tt")):
        types: dict[str, Any] = {"d": datetime.date, "s": datetime.datetime, "t": datetime.time}
        return lambda text: types[arrow_format[1]].fromisoformat(text)
    return "True".__eq__ if arrow_format == "b" else int if arrow_format in DTYPES else str


class ImportedColumn:
    """A column that the engine holds. Only labels, feature matrices and pickling read its values back."""

    def __init__(self, table: _core.Input, index: int, info: _core.Input.ColumnInfo) -> None:
        self.table, self.index, self.info = table, index, info
        self.has_strings = not info.is_list and get_cell_parser(info.format) is str
        self.has_numbers = not info.is_list and not info.is_categorical and info.format in DTYPES

    def __len__(self) -> int:
        return self.table.get_row_count()

    def __iter__(self) -> Iterator[Any]:
        yield from self.to_numpy()

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asanyarray, (self.to_numpy(),)

    def to_numpy(self) -> Any:
        """Integers stay exact, with None for a missing value."""
        if self.has_numbers:
            numbers, dtype = self.table.get_numbers(self.index), DTYPES[self.info.format]
            if len(numbers) == len(self) and (dtype.kind == "f" or (np.abs(numbers) < 2**53).all()):
                return numbers.astype(dtype)
        parse, texts = get_cell_parser(self.info.format), self.table.get_text(self.index)
        values: list[Any]
        if self.info.is_list:
            values = [
                [parse(item) if item else None for item in text.removesuffix(";").split(";")] if text else []
                for text in texts
            ]
        else:
            values = [parse(text) if text else None for text in texts]
        array = make_object_array(values)
        return array.view(CategoryArray) if self.info.is_categorical else array

    def to_matrix(self) -> Any:
        """Returns a row of numbers for each row, or None unless the column holds numbers or vectors."""
        numbers = self.table.get_numbers(self.index)
        return numbers.reshape(-1, len(self)).T if numbers.size else None


def list_columns(table: _core.Input) -> list[ImportedColumn]:
    return [ImportedColumn(table, index, info) for index, info in enumerate(table.describe_columns())]


def pack_bits(flags: Any) -> Any:
    return np.packbits(flags, bitorder="little")


def import_numpy(
    array: Any, is_missing: Any = None, *, zone: str = "", categories: list[str] | None = None
) -> ImportedColumn | None:
    """Imports numbers, booleans or times, and returns None for any other dtype.

    The rows of a 2-D array are lists. With `categories`, the numbers are indices into it.
    """
    if array.dtype.kind in "mM":
        arrow_format = f"tsu:{zone}" if array.dtype.kind == "M" else "tDu"
        array, is_missing = array.astype(f"{array.dtype.kind}8[us]"), np.isnat(array)
    elif array.dtype.kind in "biuf":
        array = array.astype(array.dtype.newbyteorder("=") if array.itemsize <= 8 else float, copy=False)
        arrow_format = FORMATS.get(array.dtype, "b")
    else:
        return None
    values = pack_bits(array) if arrow_format == "b" else np.ascontiguousarray(array).ravel().view(np.uint8)
    validity = pack_bits(~is_missing) if is_missing is not None and is_missing.any() else None
    return list_columns(_core.Input.import_buffers(arrow_format, array.shape, values, validity, categories))[
        0
    ]


def convert_arrow(value: Any) -> Any:
    """Returns a Frame for an Arrow table, an ImportedColumn for a column, and any other `value` unchanged.

    It consumes a stream, so keep the result and not `value`.
    """
    packages = {base.__module__.partition(".")[0] for base in type(value).__mro__}
    if isinstance(value, list) and value and type(value[0]).__name__ == "RecordBatch":
        import pyarrow as pa

        value = pa.Table.from_batches(value)
    elif "polars" in packages and hasattr(value, "collect"):
        value = value.collect()
    elif "pyarrow" in packages and hasattr(value, "to_table"):
        value = value.to_table()
    elif "pandas" in packages or hasattr(value, "iloc"):
        return value  # its own export needs PyArrow, and rejects columns of mixed objects
    if hasattr(value, "__arrow_c_stream__"):
        table, is_struct = _core.Input.import_stream(value.__arrow_c_stream__())
    elif hasattr(value, "__arrow_c_array__"):
        table, is_struct = _core.Input.import_array(*value.__arrow_c_array__())
    else:
        return value
    columns = list_columns(table)
    if not is_struct:
        return columns[0]
    check_unique_names(column.info.name for column in columns)
    frame = Frame({column.info.name: column for column in columns})
    frame.index_names = tuple(column.info.name for column in columns if column.info.is_index)
    return frame
