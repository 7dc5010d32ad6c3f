"""The engine's result tables as arrays and frames."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hiergraph import _core
from hiergraph._arrow import make_object_array
from hiergraph._progress import Listener

PathLike = str | os.PathLike[str]
Restore = Callable[[list[str]], Any]


def typed(texts: list[str]) -> Any:
    """Whole numbers, floats or booleans if they spell all the texts exactly, and otherwise the texts."""
    for kind, dtype in ((int, np.int64), (float, np.float64)):
        try:
            values = list(map(kind, texts))
            spelled = list(map(str, values))
            if spelled == texts or [text.removesuffix(".0") for text in spelled] == texts:
                return np.array(values, dtype)
        except ValueError:
            continue
        except OverflowError:
            return make_object_array(values)
    return np.array(texts) == "True" if set(texts) <= {"False", "True"} else make_object_array(texts)


class Result:
    """A table, with the user's own values in place of the texts of some columns."""

    def __init__(self, table: _core.ResultTable, restorers: Mapping[str, Restore]) -> None:
        self._table, self._restorers = table, restorers
        self.names = table.names()

    def column(self, name: str) -> Any:
        values = self._table.column(self.names.index(name))
        return self._restorers.get(name, make_object_array)(values) if isinstance(values, list) else values

    def floats(self, prefix: str) -> Any:
        """The last columns, from the first that starts so."""
        return self._table.matrix(next(i for i, name in enumerate(self.names) if name.startswith(prefix)))

    def levels(self) -> Any:
        names = [name for name in self.names if name.startswith("level") or name == "community"]
        return (
            np.array([self.column(name) for name in names], np.int32)
            .reshape(len(names), len(self._table.positions()))
            .T
        )

    def in_id_order(self, values: Any) -> Any:
        return values[np.argsort(self._table.positions())]

    def records(self) -> Any:
        columns = {name: self.column(name) for name in self.names}
        records = np.empty(
            len(columns[self.names[0]]), [(name, values.dtype) for name, values in columns.items()]
        )
        for name, values in columns.items():
            records[name] = values
        return records

    def frame(self) -> Any:
        import pandas as pd

        return pd.DataFrame({name: self.column(name) for name in self.names})

    def write(self, path: PathLike | None, exact_ids: bool, threads: int | None) -> None:
        if path is not None:
            with Listener() as listener:
                self._table.write(os.fspath(path), bool(exact_ids), int(threads or 0), listener)
