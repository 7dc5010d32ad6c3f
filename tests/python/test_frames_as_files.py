"""A frame is read as its CSV file would be, with its index and without column names."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hiergraph

RING = pd.DataFrame({"source": np.arange(30), "target": (np.arange(30) + 1) % 30})


def summarize_graph(edges, **options):
    graph = hiergraph.Graph(edges, **options)
    summary = graph.inspect()
    return summary["data"], summary["sides"], summary["weighted"], sorted(map(str, graph.ids))


@pytest.mark.parametrize(
    "read_frame",
    [lambda path: pd.read_csv(path, header=None), lambda path: pl.read_csv(path, has_header=False)],
    ids=["pandas", "polars"],
)
@pytest.mark.parametrize(
    "text",
    [
        *(
            "".join(row_format.format(v, (7 * v + 1) % 40, 1 + v % 3, 1385982020 + 20 * v) for v in range(40))
            for row_format in (
                "{0},{1},{2}\n",
                "{0},_relation{2},{1}\n",
                "{3},{0},{1}\n",
                "{0},{1},{2},{3}\n",
            )
        ),
        "0,1,1\n1,0,1\n1,1,0\n",
        "0,1,1\n1,0,1\n1,1,0\n1,0,0\n0,0,1\n",
    ],
    ids=["weights", "triples", "time_first", "time_last", "adjacency", "incidence"],
)
def test_a_frame_without_column_names_has_no_header(tmp_path, read_frame, text):
    path = tmp_path / "e.csv"
    path.write_text(text)
    assert summarize_graph(read_frame(path)) == summarize_graph(path)


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.Table.from_pandas])
@pytest.mark.parametrize("names", [["source", "target"], ["u", "v", "key"]])
def test_index_levels_are_leading_columns(convert, names):
    frame = RING.set_axis(names[:2], axis=1).assign(key=0, lanes=2, osmid=range(100, 130))
    assert summarize_graph(convert(frame.set_index(names))) == summarize_graph(RING)


@pytest.mark.parametrize("names", [["node1", "node2", "count"], [0, 1, 2]])
@pytest.mark.parametrize("index", [[f"e{row}" for row in range(30)], [row**2 for row in range(30)]])
def test_an_unnamed_index_does_not_change_an_edge_frame(names, index):
    frame = RING.assign(count=RING["source"] % 4 + 1).set_axis(names, axis=1)
    assert summarize_graph(frame.set_axis(index)) == summarize_graph(frame)


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.Table.from_pandas])
@pytest.mark.parametrize("index", [pd.RangeIndex(30), pd.Index([7 * v % 30 for v in range(30)])])
def test_a_named_index_holds_the_node_ids(convert, index):
    nodes = pd.DataFrame({"age": np.arange(20, 50)}, index.rename("person"))
    assert hiergraph.Graph(RING, convert(nodes)).ids.tolist() == index.tolist()


def test_an_unnamed_integer_index_holds_the_node_ids_if_the_first_column_cannot():
    order = [7 * v % 30 for v in range(30)]
    nodes = pd.DataFrame({"person": range(30), "score": np.arange(30) / 7}, order)
    assert hiergraph.Graph(RING, nodes).ids.tolist() == list(range(30))
    assert hiergraph.Graph(RING, nodes[["score"]]).ids.tolist() == order


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_a_vector_column_keeps_the_order_of_its_elements(tmp_path, make_frame):
    columns = {"id": range(30), "vector": np.random.default_rng(0).normal(size=(30, 4)).tolist()}
    pd.DataFrame(columns).to_csv(tmp_path / "nodes.csv", index=False)
    embedder = hiergraph.Embedder(width=8, preset="paper", epochs=1, no_baselines=True)
    expected = embedder.fit_transform(hiergraph.Graph(RING, tmp_path / "nodes.csv"))
    assert np.array_equal(embedder.fit_transform(hiergraph.Graph(RING, make_frame(columns))), expected)


def test_a_few_unnamed_edges_with_a_text_index_are_not_a_matrix():
    frame = pd.DataFrame([[0, 1, 2], [1, 2, 3], [2, 0, 1], [0, 3, 1]], index=list("abcd"))
    assert hiergraph.Graph(frame).ids.tolist() == [0, 1, 2, 3]


def test_numeric_columns_give_the_predictions_of_their_csv_file(tmp_path):
    rng = np.random.default_rng(0)
    ids = np.arange(100) * 10**7 - 5
    nodes = pd.DataFrame(
        {
            "id": ids,
            "label": rng.integers(3, size=100),
            "single": rng.normal(size=100).astype(np.float32),
            "incomplete": np.where(rng.random(100) < 0.2, np.nan, rng.normal(size=100)),
            "signed": rng.integers(-5, 5, size=100),
        }
    )
    edges = pd.DataFrame({"source": ids, "target": np.roll(ids, 1), "weight": rng.random(100, np.float32)})
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    edges.to_csv(tmp_path / "edges.csv", index=False)
    actual, expected = (
        hiergraph.NodeClassifier(epochs=3, preset="paper").fit(graph).predict_proba(graph)
        for graph in (hiergraph.Graph(edges, nodes), hiergraph.Graph(tmp_path))
    )
    np.testing.assert_array_equal(actual, expected)
