"""Typed graphs from PyG, NetworkX and dictionaries of frames."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hiergraph

RATINGS = np.array([np.arange(60) % 30, np.arange(60) % 30 % 2 + 2 * (np.arange(60) // 30)])


class HeteroData(dict):
    """What is read of PyG's class of this name."""

    @property
    def node_types(self):
        return [key for key in self if isinstance(key, str)]

    @property
    def edge_types(self):
        return [key for key in self if isinstance(key, tuple)]


def make_hetero_data():
    return HeteroData(
        {
            "user": SimpleNamespace(num_nodes=30, y=np.arange(30) % 2),
            "movie": SimpleNamespace(num_nodes=4, x=np.eye(4)),
            ("user", "rates", "movie"): SimpleNamespace(edge_index=RATINGS, edge_attr=np.arange(60) % 5),
            ("movie", "rev_rates", "user"): SimpleNamespace(edge_index=RATINGS[::-1]),
            ("user", "follows", "user"): SimpleNamespace(edge_index=np.array([[0, 1], [2, 3]])),
        }
    )


def list_relations(graph):
    return [tuple(entry.values()) for entry in graph.inspect()["relations"]]


def test_hetero_data():
    graph = hiergraph.Graph(make_hetero_data())
    summary = graph.inspect()
    assert [(entry["name"], entry["features"], entry["labelled"]) for entry in summary["node_types"]] == [
        ("movie", 4, 0),
        ("user", 0, 30),
    ]
    assert list_relations(graph) == [("follows", 2, "user", "user"), ("rates", 60, "user", "movie")]
    assert summary["edge_features"] == 2
    assert graph.ids.tolist() == [*range(30), *range(4)]
    model = hiergraph.NodeClassifier(epochs=5, no_baselines=True).fit(graph)
    assert model.predict(make_hetero_data()).tolist() == model.predict(graph).tolist()


def test_hetero_data_with_wrong_endpoints():
    data = make_hetero_data()
    data["user", "rates", "movie"].edge_index = RATINGS[::-1]
    with pytest.raises(ValueError, match="past the 4 nodes of type 'movie'"):
        hiergraph.Graph.from_pyg(data)


def test_multigraph_keys_are_relations():
    graph = nx.MultiGraph()
    graph.add_nodes_from((node, {"type": "user" if node in "ab" else "item"}) for node in "axb")
    graph.add_edges_from([("a", "x", "views"), ("a", "x", "buys"), ("x", "b", "views")])
    assert list_relations(hiergraph.Graph(graph)) == [
        ("buys", 1, "user", "item"),
        ("views", 2, "user", "item"),
    ]


def test_tables_and_matrices_by_type():
    edges = pd.DataFrame({"user_id": RATINGS[0], "movie_id": RATINGS[1]})
    nodes = {"user": pd.DataFrame({"user_id": range(30), "age": range(30)}), "movie": {"movie_id": range(4)}}
    graph = hiergraph.Graph(edges, nodes, features={"movie": np.eye(4)}, labels=[0, 1] * 17)
    assert [entry["features"] for entry in graph.inspect()["node_types"]] == [4, 1]
    assert graph.ids.tolist() == [*range(30), *range(4)]
    with pytest.raises(ValueError, match=r"features\['movie'\] has 3 rows"):
        hiergraph.Graph(edges, nodes, features={"movie": np.eye(3)})
