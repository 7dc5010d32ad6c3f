"""GraphClassifier on new graphs, and on matrices of labels."""

import numpy as np
import pandas as pd
import pytest

import hiergraph

QUICK = {"width": 16, "epochs": 2, "no_baselines": True}
GRAPH_COUNT = 120
TRUTH = np.random.default_rng(0).integers(2, size=(GRAPH_COUNT, 3))


def make_paths(bond_rows):
    """Returns a path for each of `bond_rows`, with one edge for each of its bonds."""
    nodes = [(g, v) for g, bonds in enumerate(bond_rows) for v in range(len(bonds) + 1)]
    edges = [(g, v, v + 1, bond) for g, bonds in enumerate(bond_rows) for v, bond in enumerate(bonds)]
    return hiergraph.Graph(
        pd.DataFrame(edges, columns=["graph", "source", "target", "bond"]),
        pd.DataFrame(nodes, columns=["graph", "id"]),
    )


@pytest.fixture(scope="module")
def graph():
    return make_paths([np.where(row, list("abc"), "single").tolist() for row in TRUTH])


@pytest.mark.parametrize("edge_count", [0, 1, 3])
def test_a_new_graph_may_have_a_constant_edge_column(graph, edge_count):
    model = hiergraph.GraphClassifier(**QUICK).fit(graph, TRUTH[:, 0])
    bonds = ["single"] * edge_count
    expected = model.predict_proba(make_paths([bonds, ["a", "b"]]))[:1]
    assert model.predict_proba(make_paths([bonds])) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("missing_fraction", [0, 0.2])
@pytest.mark.parametrize(
    "convert", [np.asarray, np.ndarray.tolist, lambda y: pd.DataFrame(y).astype("Int64").to_numpy(object)]
)
def test_nan_in_a_label_matrix_is_a_missing_label(graph, missing_fraction, convert):
    is_missing = np.random.default_rng(1).random(TRUTH.shape) < missing_fraction
    model = hiergraph.GraphClassifier(**QUICK).fit(graph, convert(np.where(is_missing, np.nan, TRUTH)))
    assert "out of 3" in model.metrics_["target"]
    labelled_count = sum(model.metrics_["split"][name] for name in ("train", "validation", "test"))
    assert labelled_count == (~is_missing).any(axis=1).sum()
    assert (model.predict(graph) == TRUTH).all()


def test_nan_in_a_matrix_of_node_labels_is_rejected():
    with pytest.raises(hiergraph.InputError, match="columns of 0 and 1"):
        hiergraph.Graph([(0, 1)], labels=np.array([[0, 1], [1, np.nan]]))
