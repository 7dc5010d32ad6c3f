import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from graphs import one_label_each, two_cliques

import hiergraph

QUICK = {"preset": "paper", "epochs": 3, "no_baselines": True}
EDGES = np.array(two_cliques())
SIDES = ["left"] * 5 + ["right"] * 5


def vectors(graph):
    return hiergraph.Embedder(width=8, **QUICK).fit_transform(graph)


@pytest.mark.parametrize(
    "edges",
    [
        two_cliques(),
        EDGES.T,
        EDGES.astype(np.uint8),
        EDGES.astype(">f8"),
        np.repeat(EDGES, 2, axis=1)[:, ::2],
        np.broadcast_to(EDGES, EDGES.shape),
        pd.DataFrame(EDGES),
        pd.DataFrame(EDGES, columns=["From", "To"]).astype({"From": "Int32", "To": "category"}),
        {"source": EDGES[:, 0].tolist(), "target": EDGES[:, 1] * 1.0},
        nx.Graph(two_cliques()),
        igraph.Graph(two_cliques()),
        sp.coo_array((np.ones(len(EDGES), bool), EDGES.T), (10, 10)),
    ],
)
def test_every_form_of_edges_gives_the_same_by_the_users_ids(edges):
    graph = hiergraph.Graph(edges, labels={0: "left", 9: "right"})
    assert graph.ids.tolist() == list(range(10))
    assert graph.ids.dtype.kind == "i"
    assert hiergraph.NodeClassifier().fit(graph).predict(graph).tolist() == SIDES


@pytest.mark.parametrize(
    "ids", [[(v, "x") for v in range(10)], [f"00{v}" for v in range(10)], [2**63 + v for v in range(10)]]
)
def test_ids_come_back_as_they_came(ids):
    graph = hiergraph.Graph.from_networkx(nx.relabel_nodes(nx.Graph(two_cliques()), dict(enumerate(ids))))
    assert graph.ids.tolist() == ids
    assert hiergraph.communities(graph, as_frame=True)["id"].tolist() == ids
    assert pickle.loads(pickle.dumps(graph)).ids.tolist() == ids


def test_results_follow_the_node_table_and_its_index():
    nodes = pd.DataFrame({"label": one_label_each()}, index=pd.Index(np.arange(10.0), name="person"))[::-1]
    graph = hiergraph.Graph(EDGES, nodes)
    assert graph.ids.tolist() == list(range(9, -1, -1))
    assert hiergraph.NodeClassifier().fit(graph).predict(graph).tolist() == SIDES[::-1]


def test_frames_are_encoded_as_files_are(tmp_path):
    nodes = pd.DataFrame(
        {
            "id": range(10),
            "amount": [0.1, np.nan, *np.geomspace(1e-3, 1e6, 8)],
            "small": np.linspace(0, 1, 10, dtype=np.float32),
            "count": pd.array([1, None] * 5, "Int64"),
            "member": [True, False] * 5,
            "city": pd.Categorical(["Oslo", None, "oslo ", "Rome", "Rome"] * 2),
            "joined": pd.date_range("2024-01-01", periods=10, freq="31h").where(np.arange(10) != 3),
            "seen": pd.date_range("2024-01-01", periods=10, freq="7h", tz="Europe/Oslo"),
        }
    )
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    from_file = vectors(hiergraph.Graph(EDGES, tmp_path / "nodes.csv"))
    assert np.array_equal(vectors(hiergraph.Graph(EDGES, nodes)), from_file)


def test_every_form_of_features_gives_the_same():
    x = np.random.default_rng(0).integers(0, 3, (10, 4))
    expected = vectors(hiergraph.Graph(EDGES, features=x.astype(np.float32)))
    in_nodes = nx.Graph(two_cliques())
    nx.set_node_attributes(in_nodes, dict(enumerate(x)), "x")
    forms = [
        x,
        x.tolist(),
        np.asfortranarray(x),
        np.tile(x, 2)[:, :4],
        pd.DataFrame(x),
        sp.csc_array(x),
        sp.lil_matrix(x),
    ]
    for graph in [*(hiergraph.Graph(EDGES, features=form) for form in forms), in_nodes]:
        assert np.array_equal(vectors(graph), expected)


class Data:
    """What is read of PyG's class of this name."""

    def __init__(self, num_nodes, **parts):
        self.__dict__.update(parts, num_nodes=num_nodes)


def test_pyg_graphs_and_collections():
    one = Data(10, edge_index=EDGES.T, x=np.eye(10), y=np.arange(10) // 5, train_mask=np.arange(10) % 9 == 0)
    summary = hiergraph.Graph.from_pyg(one).inspect()
    assert (summary["data"]["features"], summary["split"]["train"], summary["labels"]["labelled"]) == (
        10,
        2,
        10,
    )
    many = hiergraph.Graph.from_pyg([Data(10, edge_index=EDGES.T, y=np.array([g % 2])) for g in range(4)])
    assert many.graph_ids.tolist() == [0, 1, 2, 3]
    assert many.inspect()["graph_labels"] == {"labelled": 4, "read_as": "2 classes"}


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"edges": None}, TypeError, "edges must be"),
        ({"edges": np.arange(5)}, ValueError, r"shape \(5,\)"),
        ({"edges": np.zeros((2, 2, 2))}, ValueError, "shape"),
        ({"edges": ["ab", "bc"]}, ValueError, "each row"),
        ({"edges": pd.DataFrame()}, ValueError, "no nodes and no edges"),
        ({"edges": pd.DataFrame({"source": [], "target": []})}, ValueError, "no nodes and no edges"),
        ({"edges": {"source": [1], "target": [1, 2]}}, ValueError, "has 2 values"),
        ({"edges": np.array([[0, np.nan]])}, ValueError, "line 1, column 'target': the id is blank"),
        ({"edges": np.array([[0, 1, np.nan]])}, ValueError, "a weight must be"),
        ({"edges": [("a\0", "b")]}, ValueError, "not UTF-8"),
        ({"edges": [("\ud800", "b")]}, ValueError, "not valid Unicode"),
        ({"edges": np.array([[1j, 2]])}, TypeError, "not a real number"),
        ({"edges": nx.Graph([(1, "1")])}, ValueError, "same id"),
        ({"edges": "missing.csv"}, ValueError, "cannot read missing.csv"),
        ({"nodes": pd.DataFrame()}, ValueError, "empty"),
        ({"nodes": 3}, TypeError, "nodes must be"),
        ({"nodes": {"id": [1, 1]}}, ValueError, "comes twice"),
        ({"features": np.ones((3, 2))}, ValueError, "3 rows"),
        ({"features": np.ones((10, 0))}, ValueError, "10 x 0"),
        ({"features": np.full((10, 2), np.nan)}, ValueError, "nan_to_num"),
        ({"features": sp.csr_array(np.full((10, 2), 1e300))}, ValueError, "nan_to_num"),
        ({"features": np.full((10, 2), "a")}, TypeError, "real numbers"),
        ({"labels": [1, 2]}, ValueError, "2 labels for 10 ids"),
        ({"sides": "two"}, TypeError, "sides must be a whole number"),
        ({"sides": 10**30}, ValueError, "`sides` cannot be"),
        ({"merge": "mean"}, ValueError, "use one of sum, max, count"),
        ({"lable": "x"}, TypeError, "did you mean 'label'"),
    ],
)
def test_bad_input_raises(keywords, error, message):
    with pytest.raises(error, match=message):
        hiergraph.Graph(**{"edges": EDGES} | keywords)


def known(graph):
    return hiergraph.NodeClassifier(**QUICK).fit(graph).predict(graph, as_frame=True)["known"].tolist()


def test_a_series_is_matched_in_the_one_way_that_it_can_be():
    nodes, labels = {"id": np.arange(10)[::-1]}, pd.Series(SIDES)
    assert known(hiergraph.Graph(EDGES, labels=labels)) == SIDES
    assert known(hiergraph.Graph(EDGES, nodes, labels=labels.rename_axis("id"))) == SIDES[::-1]
    assert known(hiergraph.Graph(EDGES, nodes, labels=labels.set_axis(range(50, 60)))) == SIDES
    with pytest.raises(ValueError, match="ids or row numbers"):
        hiergraph.Graph(EDGES, nodes, labels=labels)


def test_labels_replace_a_named_column_and_edges_may_be_an_iterator():
    graph = hiergraph.Graph(
        zip(*EDGES.T, strict=True), {"id": range(10), "old": [0, 1] * 5}, label="old", labels=SIDES
    )
    assert known(graph) == SIDES
    assert graph.inspect()["data"] == {"nodes": 10, "edges": 21, "features": 0, "graphs": 1}


def test_an_undirected_graph_runs_both_ways_for_a_directed_model():
    graph = hiergraph.Graph(nx.Graph(two_cliques()), labels=SIDES)
    assert hiergraph.NodeClassifier(directed=True, **QUICK).fit(graph).metrics_["data"]["edges"] == 42


def test_adjacency_frames_and_square_matrices_of_two_sides():
    frame = nx.to_pandas_adjacency(nx.les_miserables_graph())
    assert repr(hiergraph.Graph(frame)) == "<Graph: 77 nodes, 254 edges>"
    assert repr(hiergraph.Graph.from_scipy(sp.eye(4), sides=2)) == "<Graph: 8 nodes, 4 edges>"


def test_labels_may_be_about_the_graphs():
    edges = pd.DataFrame([(g, 0, 1) for g in "abc"], columns=["graph", "source", "target"])
    for labels in ([0, 1, 1], {"a": 0, "b": 1, "c": 1}):
        assert hiergraph.Graph(edges, labels=labels).inspect()["graph_labels"]["labelled"] == 3


def test_a_frame_of_features_must_be_in_the_order_of_the_nodes():
    features = pd.DataFrame({"id": range(10), "x": np.arange(10) % 3})
    assert hiergraph.Graph(EDGES, features=features).inspect()["data"]["features"] == 1
    with pytest.raises(ValueError, match="pass that frame as nodes"):
        hiergraph.Graph(EDGES, features=features.set_index("id")[::-1])


@pytest.mark.parametrize("edges", [np.array([[0, 1, 2], [3, 4, 5]]), [nx.path_graph(3), nx.path_graph(3)]])
def test_shapes_that_could_mean_two_things_are_refused(edges):
    with pytest.raises(ValueError, match="edges"):
        hiergraph.Graph(edges)
