"""One absurd feature, label or weight costs at most two points."""

import json
import re

import numpy as np
import pytest
from graphs import blocks

NODE_COUNT = 600
SPLIT = np.array(["train"] * 5 + ["val"] + ["test"] * 4)[np.arange(NODE_COUNT) % 10]
CONFIGURATION = ("--no-baselines", "--encoder", "sage", "--epochs", 60)
# The index of the changed row selects its split.
OUTLIERS = [(0, 0, 999_999), (1, 5, -1e12), (2, 9, 9999)]


def make_data(seed):
    edges, block, _ = blocks(4, NODE_COUNT // 4, seed)
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((NODE_COUNT, 4))
    return edges, block, x, x[:, 0] + 0.3 * rng.standard_normal(NODE_COUNT)


def train(hg, metric, *options):
    done = hg.run("train", "nodes", "g", "--json", "-o", "m.hg", *CONFIGURATION, *options)
    return json.loads(done.stdout)["test"][metric], done.stderr


@pytest.mark.parametrize(("seed", "row", "value"), OUTLIERS)
@pytest.mark.parametrize("form", ["table", "matrix", "counts"])
def test_an_absurd_feature(hg, form, seed, row, value):
    edges, _, x, y = make_data(seed)
    if form == "counts":
        x = np.random.default_rng(seed).poisson(0.1, (NODE_COUNT, 40)) * 3.0
        y = x[:, :5].sum(axis=1) + 0.1 * y
    scores = []
    for cell in (x[row, 0], value):
        x[row, 0] = cell
        columns = {f"x{c}": x[:, c] for c in range(4)} if form == "table" else {}
        hg.graph("g", edges, label=y, split=SPLIT, **columns)
        if form != "table":
            np.save(hg.folder / "g/features.npy", x)
        score, warnings = train(hg, "r2")
        scores.append(score)
    assert scores[1] > scores[0] - 0.02 > 0.7
    assert (f"line {row + 2}, column 'x0'" if form == "table" else f"row {row}, column 0") in warnings


@pytest.mark.parametrize(("seed", "row", "value"), OUTLIERS)
def test_an_absurd_label(hg, seed, row, value):
    edges, _, x, y = make_data(seed)
    scores = []
    for label in (y[row], value):
        y[row] = label
        hg.graph("g", edges, label=y, split=SPLIT, x=x[:, 0])
        score, warnings = train(hg, "r2")
        scores.append(score)
    assert scores[1] > scores[0] - 0.02 > 0.8
    assert f"line {row + 2}: the label" in warnings


@pytest.mark.parametrize(("seed", "weight"), [(0, 1e6), (1, 1e12)])
def test_an_absurd_weight(hg, seed, weight):
    edges, block, _, _ = make_data(seed)
    hg.graph("g", [], label=block, split=SPLIT)
    results = []
    for first in (1, weight):
        rows = [(a, b, first if i == 0 else 1) for i, (a, b) in enumerate(edges)]
        hg.write("g/edges.csv", [("source", "target", "weight"), *rows])
        results.append((train(hg, "accuracy")[0], hg.json("communities", "g")["modularity"]))
    assert results[1] == pytest.approx(results[0], abs=0.02)
    assert hg.json("communities", "g", "--keep-outliers")["modularity"] < 0.1
    hg.run("communities", "g", "-o", "g.graphml")
    written = re.findall(r'"weight">([^<]+)<', (hg.folder / "g.graphml").read_text())
    assert max(map(float, written)) == pytest.approx(weight)


def test_a_frequent_extreme_label_is_ambiguous(hg):
    edges, _, x, y = make_data(0)
    hg.graph("g", edges, label=np.where(np.arange(NODE_COUNT) % 20 == 0, -999, y), x=x[:, 0])
    assert "--unknown -999" in hg.error("train", "nodes", "g")
    assert train(hg, "r2", "--unknown", -999)[0] > 0.8
    assert train(hg, "r2", "--keep-outliers")[0] < 0.5


@pytest.mark.parametrize("form", ["table", "matrix"])
def test_extreme_values_that_mark_a_rare_class_still_do(hg, form):
    edges, _, x, _ = make_data(0)
    label = np.arange(NODE_COUNT) % 31 == 0
    x[label, 0] = 5000
    hg.graph("g", edges, label=label, split=SPLIT, **({"x": x[:, 0]} if form == "table" else {}))
    if form == "matrix":
        np.save(hg.folder / "g/features.npy", x)
    assert train(hg, "average_precision")[0] > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_a_heavy_tail_is_no_outlier_and_gets_positive_predictions(hg, seed):
    edges, _, x, y = make_data(seed)
    label = np.exp(2 * y)
    hg.graph("g", edges, label=label, split=SPLIT, x=x[:, 0])
    assert "far from" not in train(hg, "r2")[1]
    predicted = np.array([float(row["value"]) for row in hg.rows("predict", "m.hg", "g")])
    assert predicted.min() >= 0
    assert np.median(np.abs(np.log((predicted + 0.01) / (label + 0.01)))) < 0.7


def test_repeated_large_values_are_no_outliers(hg):
    edges, _, x, _ = make_data(0)
    quantity = np.where(
        np.arange(NODE_COUNT) % 37 < 2, 12 * (1 + np.arange(NODE_COUNT) % 3), 1 + (x[:, 0] > 0)
    )
    hg.graph("g", edges, label=9.5 * quantity + 0.1 * x[:, 1], split=SPLIT, quantity=quantity)
    score, warnings = train(hg, "r2")
    assert score > 0.95
    assert "far from" not in warnings


def test_several_scattered_labels_are_outliers(hg):
    edges, _, x, y = make_data(0)
    y += 10
    y[:4] *= 1000
    hg.graph("g", edges, label=y, split=SPLIT, x=x[:, 0])
    assert train(hg, "r2")[0] > 0.85


def test_a_later_date_keeps_its_weekday(hg):
    edges, _, _, _ = make_data(0)
    days = np.datetime64("2024-01-01") + np.arange(NODE_COUNT) % 28
    is_weekend = np.arange(NODE_COUNT) % 7 >= 5
    hg.graph("g", edges, label=is_weekend, split=SPLIT, day=days)
    train(hg, "accuracy", "--layers", 0)
    rows = hg.rows("predict", "m.hg", hg.graph("later", edges, day=days + 70))
    assert (
        np.mean([row["label"] == str(expected) for row, expected in zip(rows, is_weekend, strict=True)]) > 0.8
    )
