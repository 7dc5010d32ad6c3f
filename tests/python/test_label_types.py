"""Labels keep their type and spelling, and `classes_` follows scikit-learn's order."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import hiergraph

QUICK = {
    "preset": "paper",
    "architecture": "plain",
    "layers": 0,
    "epochs": 40,
    "learning_rate": 0.05,
    "no_baselines": True,
}
NODE_COUNT = 60
EDGES = np.c_[np.arange(NODE_COUNT - 1), np.arange(1, NODE_COUNT)]

LABEL_POOLS = {
    "digits": np.array(["2", "10", "11", "100", "9"], object),
    "decimals": np.array(["1.0", "1.1", "2.0", "2.50", "10.0"]),
    "leading_zeros": np.array(["007", "7", "07", "10", "0"]),
    "words": np.array(["b", "B", "a10", "a9", "Zoë", " padded ", "True"]),
    "boolean_strings": np.array(["True", "False"]),
    "bool": np.array([True, False]),
    "int64": np.array([-5, 2, 10, 11, 2**60 + 1]),
    "uint8": np.array([0, 2, 10, 255], np.uint8),
    "whole_floats": np.array([1.0, 2.0, 10.0, -3.0]),
    "float32": np.array([0.1, 1.0, 2.5, -0.25], np.float32),
}
CONTAINERS = [
    np.asarray,
    list,
    pd.Series,
    lambda values: pd.Series(pd.Categorical(values)),
    lambda values: pl.Series(values.tolist() if values.dtype.kind in "OU" else values),
]


def make_graph(class_indices, **keywords):
    return hiergraph.Graph(EDGES, features=np.eye(class_indices.max() + 1)[class_indices], **keywords)


def restore_copies(model, directory):
    model.save(directory / "model.hg")
    loaded = hiergraph.load(directory / "model.hg")
    return [model, loaded, pickle.loads(pickle.dumps(model)), pickle.loads(pickle.dumps(loaded))]


@pytest.mark.parametrize("seed", range(len(CONTAINERS)))
@pytest.mark.parametrize("pool", LABEL_POOLS.values(), ids=LABEL_POOLS)
def test_labels_survive_fit_save_load_and_pickle(pool, seed, tmp_path):
    random = np.random.default_rng(seed)
    values = random.permutation(pool)[: random.integers(2, len(pool) + 1)]
    class_indices = random.permutation(NODE_COUNT) % len(values)
    y, graph = values[class_indices], make_graph(class_indices)
    label_type = None if y.dtype.kind in "OUb" else "class"
    model = hiergraph.NodeClassifier(label_type=label_type, **QUICK).fit(graph, CONTAINERS[seed](y))
    expected = np.unique(y)
    for copy in restore_copies(model, tmp_path):
        assert list(map(repr, copy.classes_.tolist())) == list(map(repr, expected.tolist()))
        assert copy.classes_.dtype == (object if y.dtype.kind == "U" else y.dtype)
        assert copy.predict(graph).tolist() == y.tolist()
        assert expected[copy.predict_proba(graph).argmax(1)].tolist() == y.tolist()


def test_labels_in_a_column_that_the_estimator_names_keep_their_type(tmp_path):
    class_indices = np.arange(NODE_COUNT) % 3
    y = np.array(["2", "10", "11"])[class_indices]
    graph = make_graph(class_indices, nodes={"id": range(NODE_COUNT), "team": y})
    for copy in restore_copies(hiergraph.NodeClassifier(label="team", **QUICK).fit(graph), tmp_path):
        assert copy.classes_.tolist() == ["10", "11", "2"]
        assert roc_auc_score(y, copy.predict_proba(graph), multi_class="ovr") == 1


def test_graph_labels_keep_their_type(tmp_path):
    edges = pd.DataFrame([(g, 0, 1 + v) for g in range(12) for v in range(1 + g % 2)])
    graph = hiergraph.Graph(edges.set_axis(["graph", "source", "target"], axis=1))
    model = hiergraph.GraphClassifier(epochs=1, width=8, no_baselines=True).fit(graph, ["9", "10"] * 6)
    for copy in restore_copies(model, tmp_path):
        assert copy.classes_.tolist() == ["10", "9"]
        assert copy.predict(graph).tolist() == ["9", "10"] * 6


def test_an_indicator_matrix_keeps_its_columns_after_loading(tmp_path):
    class_indices = np.arange(NODE_COUNT) % 3
    y = np.c_[class_indices == 0, class_indices > 5, class_indices == 1].astype(int)
    graph = make_graph(class_indices)
    for copy in restore_copies(hiergraph.NodeClassifier(**QUICK).fit(graph, y), tmp_path):
        assert copy.classes_.tolist() == [0, 1, 2]
        assert np.array_equal(copy.predict(graph), y)


def test_a_command_line_model_has_sorted_classes(hg):
    labels = ["a10", "a9", "B"] * (NODE_COUNT // 3)
    hg.run(
        "train", "nodes", hg.graph("g", EDGES, label=labels), "--epochs", 1, "--preset", "paper", "-o", "m.hg"
    )
    assert hiergraph.load(hg.folder / "m.hg").classes_.tolist() == np.unique(labels).tolist()
