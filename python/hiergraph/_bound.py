"""A model that has done its graph-wide work on one graph."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hiergraph import _core, _inputs
from hiergraph._graph import READING, Graph
from hiergraph._options import to_values
from hiergraph._progress import Listener

if TYPE_CHECKING:
    from hiergraph._estimator import Estimator

# A request up to this size runs on the calling thread, where it cannot be interrupted.
MAX_SHORT_REQUEST_IDS = 100


def is_short_request(values: Mapping[str, Any]) -> bool:
    if isinstance(pairs := values.get("pairs"), _core.Input):
        return pairs.get_row_count() <= MAX_SHORT_REQUEST_IDS
    return "for_" in values and values["for_"].count(",") < MAX_SHORT_REQUEST_IDS


class BoundModel:
    """What `model.bind(graph)` returns. Any number of threads may call all its methods at once.

    `predict`, `predict_proba` and `transform` are those of the model, without the graph argument.
    """

    def __init__(self, estimator: Estimator, bound: _core.BoundModel, graph: Graph) -> None:
        self._estimator, self._bound = estimator, bound
        self._graph = object.__new__(Graph)
        self._graph.__dict__.update(graph.__dict__, _added_originals={})

    def predict(self, *arguments: Any, **keywords: Any) -> Any:
        """As the model's `predict`. `for_` selects ids, and a link model also takes `top` or `pairs`."""
        return self._get_method("predict")(self, *arguments, **keywords)

    def predict_proba(self, **keywords: Any) -> Any:
        """As a classifier's `predict_proba`."""
        return self._get_method("predict_proba")(self, **keywords)

    def transform(self, **keywords: Any) -> Any:
        """As the model's `transform`."""
        return self._estimator.transform(self, **keywords)

    def add_edges(self, edges: Any, /) -> None:
        """Adds rows, which are given as a Graph's edges are. Unknown ids become new nodes.

        The third value of a tuple is the weight or, if the graph has none, the time or else the relation.
        A request sees either all of the rows or none, and an error adds none.
        """
        values: dict[str, Any] = {}
        if not _inputs.is_path(edges):
            sources = _inputs.make_sources(_inputs.pair_columns(edges, "edges", self._get_row_names()))
            values["edges"] = _inputs.to_table(sources)
            if values["edges"].get_row_count() == 0:
                return
            self._graph._remember_originals(sources)
        with Listener(self._estimator.progress) as listener:
            self._bound.add_edges("edges" if values else os.fspath(edges), values, listener)

    @property
    def ids(self) -> Any:
        """The ids of the nodes, in the order of all results. Those from `add_edges` come last."""
        return self._graph._result(self._bound.get_data().ids()).column("id")

    def __repr__(self) -> str:
        data = self._bound.get_data()
        name = type(self._estimator).__name__
        return f"<{name} bound to {data.node_count():,} nodes, {data.edge_count():,} edges>"

    def __getstate__(self) -> None:
        raise TypeError("a bound model cannot be pickled; pickle the model, and bind it again")

    def _get_row_names(self) -> tuple[str, ...]:
        """Returns the column names for the three values of a tuple in `add_edges`."""
        data = self._bound.get_data()
        endpoints = data.columns_of("source") + data.columns_of("target")
        others = [
            column
            for role in ("weight", "time", "relation")
            for table, column in data.columns_of(role)
            if endpoints and table == endpoints[0][0]
        ]
        names = (*(column for _, column in endpoints), next(iter(others), "weight"))
        return names if len(set(names)) == 3 and all(names) else ("source", "target", "weight")

    def _get_method(self, name: str) -> Any:
        if not hasattr(self._estimator, name):
            raise TypeError(f"{type(self._estimator).__name__} has no {name}()")
        return getattr(self._estimator, name)

    def _request(self, name: str, options: Mapping[str, Any]) -> _core.Output:
        values = to_values(options)
        if misplaced := [key for key in values if key in READING]:
            raise TypeError(f"{misplaced[0]!r} says how the graph is read; pass it to bind()")
        with Listener(self._estimator.progress) as listener:
            output: _core.Output = getattr(self._bound, name)(values, listener, is_short_request(values))
        return output
