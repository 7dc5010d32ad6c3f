import numpy as np
import pandas as pd
import pytest
from edge_tables import make_ratings

import hiergraph as hg


@pytest.fixture
def edges():
    return pd.DataFrame(make_ratings())


def test_a_regressor_takes_a_column_a_graph_or_y(edges, tmp_path):
    model = hg.EdgeRegressor(label="rating").fit(edges)
    expected = model.predict(edges)
    assert np.corrcoef(expected, edges.rating)[0, 1] > 0.9
    assert model.score(edges) == pytest.approx(model.metrics_["test"]["r2"])
    endpoints = edges[["source", "target"]]
    assert (model.predict(endpoints, pairs=endpoints[:5]) == expected[:5]).all()
    assert model.score(endpoints, edges.rating) == model.score(edges)
    graph = hg.Graph(edges)
    assert (hg.EdgeRegressor(label="rating").fit(graph).predict(graph) == expected).all()
    assert (hg.EdgeRegressor().fit(hg.Graph(edges, label="rating")).predict(edges) == expected).all()
    assert (hg.EdgeRegressor().fit(endpoints, edges.rating).predict(endpoints) == expected).all()
    model.save(tmp_path / "m.hg")
    assert (hg.load(tmp_path / "m.hg").predict(edges) == expected).all()
    assert len(model.transform(graph)) == len(graph.ids)
    assert model.used_split().dtype.names == ("source", "target", "split")


def test_a_classifier_keeps_the_type_of_its_labels(edges):
    edges["label"] = edges.pop("rating") > 0
    model = hg.EdgeClassifier().fit(edges)
    assert model.predict(edges).dtype == bool
    assert (model.predict(edges) == edges.label).mean() > 0.8
    assert (model.classes_[model.predict_proba(edges).argmax(axis=1)] == model.predict(edges)).all()
    assert model.score(edges) == pytest.approx(model.metrics_["test"]["accuracy"])
    with pytest.raises(hg.InputError, match="as_frame"):
        model.predict(edges, rank=True)


def test_errors(edges):
    with pytest.raises(hg.InputError, match="EdgeRegressor"):
        hg.EdgeClassifier(label="rating").fit(edges)
    with pytest.raises(hg.InputError, match="3 labels for 1,500 edge rows"):
        hg.EdgeRegressor().fit(edges, [1, 2, 3])
    with pytest.raises(TypeError, match="width"):
        hg.EdgeRegressor(width=8)
