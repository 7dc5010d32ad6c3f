import numpy as np
import pytest

import hiergraph


def make_graph(seed):
    rng = np.random.default_rng(seed)
    return hiergraph.Graph(
        rng.integers(300, size=(600, 2)),
        features=rng.normal(size=(300, 64)),
        labels=rng.integers(3, size=300),
    )


def test_score_counts_no_training_label():
    graph, other = make_graph(0), make_graph(1)
    model = hiergraph.NodeClassifier(preset="paper", learning_rate=0.05, no_baselines=True).fit(graph)
    assert model.score(graph) == pytest.approx(model.metrics_["test"]["accuracy"])
    rows = model.predict(other, as_frame=True)
    assert model.score(other) == pytest.approx(np.mean(rows["label"] == rows["known"]))


def test_score_rejects_labels_that_were_all_trained_on():
    graph = hiergraph.Graph([(0, 1), (1, 2), (2, 3)], labels=["a", "a", "b", "b"])
    model = hiergraph.NodeClassifier(epochs=2).fit(graph)
    with pytest.raises(hiergraph.InputError, match="training did not use"):
        model.score(graph)
