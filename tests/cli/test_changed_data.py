"""A model notices when it is applied to data that differs from its training data."""

import numpy as np
import pytest
from graphs import QUICK, blocks, numbers
from reports import results

EDGES, BLOCK, X = blocks()
COLUMNS = {"x": X, "country": np.array(["US", "DE", "FR"])[(BLOCK + (X > 2)) % 3]}
WEIGHTS = np.random.default_rng(0).integers(500, 1500, len(EDGES))


def write_weighted(hg, name, scale):
    hg.graph(name, [], label=BLOCK, x=X)
    rows = [(a, b, weight * scale) for (a, b), weight in zip(EDGES, WEIGHTS, strict=True)]
    hg.write(f"{name}/edges.csv", [("source", "target", "weight"), *rows])
    return name


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({}, None),
        ({"country": ["USA"] * 100 + ["DE"] * 140}, "'USA' is not in the model's vocabulary; 100 of 240"),
        ({"country": ["", *COLUMNS["country"][1:]]}, "'country' is missing in 1 of 240"),
        ({"x": ["", "n/a", *X[2:]]}, "'x' is missing in 2 of 240"),
        ({"x": [1e9, *X[1:]]}, "line 2, column 'x': '1000000000.0' is far outside"),
        ({"x": X / 1000}, "'x' has another scale"),
    ],
)
def test_drift_in_a_column_is_reported(hg, changes, warning):
    hg.run("train", "nodes", hg.graph("g", EDGES, label=BLOCK, **COLUMNS), "-o", "m.hg", *QUICK)
    warnings = hg.run("predict", "m.hg", hg.graph("changed", EDGES, **COLUMNS | changes)).stderr
    assert warning in warnings if warning else warnings == ""


@pytest.mark.parametrize("task", ["nodes", "links", "embedding"])
@pytest.mark.parametrize("options", [(), ("--directed",)])
def test_only_the_ratios_of_weights_matter(hg, task, options):
    hg.run("train", task, write_weighted(hg, "g", 1), "-o", "m.hg", *QUICK, "--width", 8, *options)
    expected = numbers(hg.rows("embed", "m.hg", "g"))
    assert numbers(hg.rows("embed", "m.hg", write_weighted(hg, "h", 0.001))) == pytest.approx(
        expected, abs=1e-4
    )


def test_missing_weights_are_an_error(hg):
    hg.run("train", "nodes", write_weighted(hg, "g", 1), "-o", "m.hg", *QUICK)
    assert "--weight none" in hg.error("predict", "m.hg", hg.graph("unweighted", EDGES, x=X))
    assert len(hg.rows("predict", "m.hg", "unweighted", "--weight", "none")) == 240


def test_stored_labels_serve_only_the_nodes_that_they_described(hg):
    options = ("--label-input", "spread", "--no-baselines", "--epochs", 40)
    expected = hg.labels(hg.graph("g", EDGES, label=BLOCK, x=X), *options)
    hg.graph("unlabelled", EDGES, x=X)
    assert "stored training labels for 216 nodes" in hg.run("predict", "m.hg", "unlabelled").stderr
    assert [row["label"] for row in hg.rows("predict", "m.hg", "unlabelled")] == expected

    assert "--labels FILE" in hg.error("predict", "m.hg", hg.graph("later", EDGES, x=X[::-1]))
    labels = [2 - b if v % 2 else "" for v, b in enumerate(BLOCK)]
    rows = hg.rows("predict", "m.hg", hg.graph("later", EDGES, x=X[::-1], label=labels))
    assert np.mean(np.array([row["label"] for row in rows], int) == 2 - BLOCK) > 0.8


def test_a_report_scores_other_data_on_its_own_labels(hg):
    hg.run("train", "nodes", hg.graph("g", EDGES, label=BLOCK, x=X), "-o", "m.hg", *QUICK)
    assert results(hg.run("report", "m.hg", "g").stdout)["same_data"]
    assert not results(hg.run("report", "m.hg", hg.graph("h", EDGES, x=X[::-1])).stdout)["same_data"]
    edges, block, x = blocks(seed=1)
    unseen = results(hg.run("report", "m.hg", hg.graph("other", edges, label=block, x=x)).stdout)["unseen"]
    accuracy = np.mean([row["label"] == row["known"] for row in hg.rows("predict", "m.hg", "other")])
    assert (unseen["rows"], unseen["scores"]["accuracy"]) == (240, pytest.approx(accuracy))


def test_a_report_scores_no_training_label_when_edges_or_labels_differ(hg):
    hg.run("train", "nodes", hg.graph("g", EDGES, label=BLOCK, x=X), "-o", "m.hg", *QUICK)
    for data in (hg.graph("a", EDGES[::4], label=BLOCK, x=X), hg.graph("b", EDGES, label=BLOCK[::-1], x=X)):
        assert results(hg.run("report", "m.hg", data).stdout)["unseen"]["rows"] == 24


def test_one_changed_column_of_several_keeps_the_stored_labels(hg):
    columns = COLUMNS | {"age": np.arange(240) % 50, "y": X[::-1]}
    hg.labels(hg.graph("g", EDGES, label=BLOCK, **columns), "--label-input", "spread", "--epochs", 2)
    hg.graph("later", EDGES, **columns | {"age": columns["age"] + 5})
    assert "stored training labels" in hg.run("predict", "m.hg", "later").stderr
