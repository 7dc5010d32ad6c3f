"""Polars and PyArrow tables, and pandas' extension dtypes, give the same graph as plain pandas frames."""

import datetime
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from graphs import two_cliques

import hiergraph

QUICK = {"preset": "paper", "epochs": 2, "no_baselines": True}
EDGES = np.array(two_cliques())
SIDES = ["left"] * 5 + ["right"] * 5


class ArrowStream:
    """A table of an unknown library, which only has the Arrow PyCapsule interface."""

    def __init__(self, table):
        self._table = table

    def __arrow_c_stream__(self, requested_schema=None):
        return self._table.__arrow_c_stream__(requested_schema)


CONVERTERS = {
    "table": lambda table: table,
    "record_batch": lambda table: table.to_batches()[0],
    "record_batches": lambda table: table.to_batches(3),
    "reader": lambda table: table.to_reader(3),
    "capsule": ArrowStream,
    "polars": pl.DataFrame,
    "lazy_frame": lambda table: pl.DataFrame(table).lazy(),
    "arrow_backed_pandas": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}
for_each_frame_type = pytest.mark.parametrize("convert", CONVERTERS.values(), ids=CONVERTERS)


def compute_embeddings(graph):
    return hiergraph.Embedder(width=8, **QUICK).fit_transform(graph)


def get_column_types(graph):
    return {column["name"]: column.get("type", column["role"]) for column in graph.inspect()["columns"]}


@for_each_frame_type
def test_edge_columns_are_found_by_name_and_ids_are_exact(convert):
    ids = 2**60 + EDGES
    edges = {"id": np.arange(len(EDGES)), "weight": np.full(len(EDGES), 0.5)}
    graph = hiergraph.Graph(convert(pa.table(edges | {"target": ids[:, 1], "source": ids[:, 0]})))
    assert graph.ids.tolist() == [2**60 + index for index in range(10)]
    assert graph.inspect()["weighted"]
    assert pickle.loads(pickle.dumps(graph)).ids.tolist() == graph.ids.tolist()


@for_each_frame_type
def test_typed_node_columns_equal_those_of_a_file(convert, hg):
    start = datetime.datetime(2024, 1, 1)
    times = [start + datetime.timedelta(hours=31 * index) for index in range(9)] + [None]
    columns = {
        "id": list(range(10)),
        "count": [1, None, 4, 9, 2] * 2,
        "amount": [0.5, None, 1.25, 7.0, 2.5] * 2,
        "member": [True, False, None, True, False] * 2,
        "city": ["Oslo", None, "Rome", "Rome", "Oslo"] * 2,
        "seen": times,
        "joined": [time and time.date() for time in times],
        "tags": [["a", "b"], ["b", "c"], None, [], ["a", "c"]] * 2,
    }
    cells = columns | {"tags": [";".join(tags or []) for tags in columns["tags"]]}
    path = hg.write("nodes.csv", [tuple(cells), *zip(*cells.values(), strict=True)])
    typed = {
        "city": pa.array(columns["city"]).dictionary_encode(),
        "seen": pa.array(times, pa.timestamp("ns")),
    }
    graph = hiergraph.Graph(EDGES, convert(pa.table(columns | typed)))
    expected = hiergraph.Graph(EDGES, path)
    assert get_column_types(graph) == get_column_types(expected)
    assert np.array_equal(compute_embeddings(graph), compute_embeddings(expected))


@for_each_frame_type
def test_features_labels_and_options_accept_frames(convert):
    x = np.random.default_rng(0).normal(size=(10, 3))
    features = pa.table({"id": range(10), "x": x[:, 0], "vector": x[:, 1:].tolist()})
    labels = pa.table({"label": SIDES[::-1], "id": range(9, -1, -1)})
    graph = hiergraph.Graph(EDGES, features=convert(features), labels=convert(labels))
    expected = hiergraph.Graph(EDGES, features=x, labels=SIDES)
    assert np.array_equal(compute_embeddings(graph), compute_embeddings(expected))
    model = hiergraph.NodeClassifier(**QUICK).fit(EDGES, convert(labels))
    assert model.classes_.tolist() == ["left", "right"]
    groups = convert(pa.table({"id": range(10), "group": SIDES}))
    assert hiergraph.communities(graph, hierarchy=groups)[:, 0].tolist() == [0] * 5 + [1] * 5


@pytest.mark.parametrize(
    "make_column",
    [
        pl.Series,
        pa.array,
        lambda values: pa.chunked_array([values[:3], values[3:]]),
        lambda values: pd.Series(values, dtype="Int64"),
        lambda values: pd.Series(values, dtype="int64[pyarrow]"),
        lambda values: pd.Series(values, dtype="Int64").astype("category"),
    ],
)
def test_integer_columns_with_nulls_stay_exact(make_column):
    labels = [2**60 + 1, None, None, 2**60 + 1, None, 2**60 + 2, None, None, None, 2**60 + 2]
    edges = {"source": make_column(EDGES[:, 0].tolist()), "target": make_column(EDGES[:, 1].tolist())}
    model = hiergraph.NodeClassifier(label_type="class", **QUICK).fit(edges, make_column(labels))
    assert model.classes_.tolist() == [2**60 + 1, 2**60 + 2]


CODES = [100, 101, 102, 103, None] * 2
CODE_STRINGS = [code and str(code) for code in CODES]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(CODES, dtype="Int64").astype("category"),
        pd.Series(CODES, dtype="category"),
        *(pd.Series(CODE_STRINGS, dtype=dtype) for dtype in ("str", "string[python]", object, "category")),
        pd.Series(CODE_STRINGS, dtype=pd.ArrowDtype(pa.string())),
        pl.Series(CODE_STRINGS),
        pl.Series(CODE_STRINGS, dtype=pl.Categorical),
        pa.array(CODES).dictionary_encode(),
    ],
)
def test_string_and_categorical_digits_are_categories(column):
    types = get_column_types(hiergraph.Graph(EDGES, {"id": range(10), "store": column, "amount": CODES}))
    assert types["store"] == "4 categories"
    assert types["amount"].startswith("number")


@for_each_frame_type
def test_lists_of_integers_are_tokens(convert):
    nodes = pa.table({"id": range(10), "tags": [[1], [2], [3], [1], [2], [3], [1], [1, 2], [], None]})
    assert get_column_types(hiergraph.Graph(EDGES, convert(nodes)))["tags"] == "text, 3 words"


def test_unnamed_columns_are_source_target_and_weight():
    weighted = np.c_[EDGES, 1 + np.arange(len(EDGES))]
    assert hiergraph.Graph(pl.DataFrame(weighted)).inspect()["weighted"]


def test_a_pandas_index_survives_conversion_to_pyarrow():
    nodes = pd.DataFrame({"x": [1.5, 2.5]}, index=["b", "a"])
    assert hiergraph.Graph([("a", "b")], pa.table(nodes)).ids.tolist() == ["b", "a"]


def test_tables_that_cannot_be_read_by_name_are_rejected():
    class UnknownFrame:
        columns, shape = ("id", "source", "target"), (5, 3)

    with pytest.raises(TypeError, match="convert it to a pandas"):
        hiergraph.Graph(UnknownFrame())
    with pytest.raises(hiergraph.InputError, match="two columns are named 'a'"):
        hiergraph.Graph(pa.table([[1], [2]], names=["a", "a"]))
    with pytest.raises(TypeError, match="not categories"):
        hiergraph.Graph(EDGES, features=pd.DataFrame({"store": pd.Categorical(range(10))}))


@pytest.mark.parametrize(
    ("missing", "make_table"),
    [("pyarrow", "__import__('polars').DataFrame"), ("polars", "__import__('pyarrow').table")],
)
def test_one_library_suffices_without_pandas(missing, make_table):
    code = f"""
import datetime, sys
class Blocker:
    def find_spec(self, name, path, target=None):
        if name in ("pandas", {missing!r}):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Blocker())
import hiergraph
table = {make_table}({{"day": [datetime.datetime(2024, 1, 1), None], "target": [2, 3], "source": [1, 2]}})
class Stream:
    __arrow_c_stream__ = table.__arrow_c_stream__
print(hiergraph.Graph(table).ids.tolist(), hiergraph.Graph(Stream()).ids.tolist())
"""
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=hiergraph.__path__[0] + "/..", text=True
    )
    assert output == "[1, 2, 3] [1, 2, 3]\n"
