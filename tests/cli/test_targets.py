from collections import Counter

import numpy as np
import pytest
from graphs import QUICK, blocks, one_label_each, random_edges, two_cliques

from bench import generated


@pytest.mark.parametrize("seed", range(3))
def test_one_label_in_each_of_two_cliques_is_enough(hg, seed):
    hg.graph("g", two_cliques(), label=one_label_each())
    assert hg.labels("g", "--seed", seed) == ["left"] * 5 + ["right"] * 5


def test_rare_positives_are_in_every_part_and_are_found(hg):
    rng = np.random.default_rng(0)
    label = np.array([0] * 400 + [1] * 8)
    hg.graph("g", random_edges(408, 1200), label=label, x=8 * label + rng.standard_normal(408))
    test = hg.json("train", "nodes", "g", "--save-split", "s.csv", "--no-baselines")["test"]
    parts = [line.split(",")[1] for line in (hg.folder / "s.csv").read_text().split()[401:]]
    assert Counter(parts) == {"train": 6, "val": 1, "test": 1}
    assert test["average_precision"] == test["recall"] == 1


def test_several_labels_have_independent_probabilities(hg):
    edges, block, x = blocks()
    label = [["a;b", "b", "c"][b] for b in block]
    label[0], label[1] = "a;b;lone", ""
    hg.graph("g", edges, label=label, x=x)
    done = hg.run("train", "nodes", "g", "-o", "m.hg")
    assert "leave out labels" in done.stderr
    assert "nan" not in done.stdout
    row = hg.rows("predict", "m.hg", "g")[1]
    assert (row["label"], row["known"]) == ("a;b", "")
    assert min(float(row["p_a"]), float(row["p_b"])) > 0.5 > float(row["p_lone"])


def test_a_label_table_may_give_a_node_several_rows(hg):
    hg.graph("g", two_cliques())
    hg.write("labels.txt", "0 b\n0 a\n9 c\n")
    assert hg.labels("g", "--labels", "labels.txt") == ["a;b"] * 5 + ["c"] * 5


@pytest.mark.parametrize(
    ("values", "options", "read_as"),
    [
        ([10, 20, 500], (), "3 classes"),
        ([0, 1, "NaN"], (), "2 classes"),
        (["0.0", "1", "1.0", ""], (), "2 classes"),
        (["EU", "NA", "AS"], (), "3 classes"),
        (["a", "b", "?"], ("--unknown", "?"), "2 classes"),
        ([0.5, 1.5, 2], (), "numbers"),
        ([10, 20, 500], ("--label-type", "number"), "numbers"),
    ],
)
def test_the_kind_of_label_is_inferred(hg, values, options, read_as):
    hg.graph("g", random_edges(120, 200), label=values * (120 // len(values)))
    assert hg.json("train", "nodes", "g", *QUICK, *options)["target"] == read_as


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ([1, ""] * 60, "--positive"),
        ([f"name{i}" for i in range(120)], "look like names"),
        (list(range(120)), "look like names"),
        (list(range(30, 70)) * 3, "--label-type"),
        ([*np.arange(119) / 7, "oops"], "line 121: the label 'oops'"),
    ],
)
def test_unclear_labels_are_refused(hg, label, message):
    assert message in hg.error("train", "nodes", hg.graph("g", random_edges(120, 200), label=label))


def test_a_number_is_predicted_in_its_own_units(hg):
    x = np.random.default_rng(0).lognormal(size=400)
    hg.graph("g", random_edges(400, 1600), label=1000 * x, x=x)
    assert hg.json("train", "nodes", "g", "-o", "m.hg", "--no-baselines")["test"]["r2"] > 0.95
    values = [float(row["value"]) for row in hg.rows("predict", "m.hg", "g")]
    assert np.median(np.abs(values - 1000 * x)) < 100


@pytest.mark.parametrize("with_features", [False, True])
def test_known_positives_rank_the_hidden_ones_first(hg, with_features):
    edges, block, x = blocks(8, 60)
    known = ["fraud" if v < 20 else "" for v in range(480)]
    hg.graph("g", edges, label=known, **({"x": x} if with_features else {}))
    summary = hg.json("train", "nodes", "g", "--positive", "fraud", "-o", "m.hg")
    assert set(summary["test"]) == {"auc", "average_precision"}
    rows = hg.rows("predict", "m.hg", "g")
    assert np.mean([block[int(row["id"])] == 0 for row in rows[:40]]) > 0.8  # chance is 0.09
    assert [row["known"] for row in rows] == [""] * 460 + ["fraud"] * 20


@pytest.mark.parametrize("kind", ["class", "number"])
@pytest.mark.parametrize("parts", [["train", "val", "test"], ["train", "train", "test"]])
def test_test_labels_change_no_prediction(hg, kind, parts):
    edges, block, _ = blocks()
    split = np.array(parts * 80)
    predictions = []
    for hidden in (block, 7 + np.arange(240) % 5):
        label = np.where(split == "test", hidden, block) + (0.25 if kind == "number" else 0)
        hg.graph("g", edges, label=label, split=split)
        hg.run("train", "nodes", "g", "-o", "m.hg", "--epochs", 20)
        predictions.append([row | {"known": ""} for row in hg.rows("predict", "m.hg", "g")])
    assert predictions[0] == predictions[1]


def test_splits_have_the_stated_sizes(hg):
    edges, block, _ = blocks(3, 100)
    hg.graph("g", edges, label=block)

    def sizes(*options):
        split = hg.json("train", "nodes", "g", *QUICK, *options)["split"]
        return split["train"], split["validation"], split["test"]

    assert sizes() == (240, 30, 30)
    assert sizes("--labels-per-class", 5) == (15, 95, 190)
    hg.graph("g", edges, label=block, split=["train", ""] * 150)
    assert sizes() == (120, 30, 0)


def test_probabilities_are_calibrated(hg):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(3000)
    truth = 1 / (1 + np.exp(-3 * x))
    hg.graph("g", [], label=(rng.random(3000) < truth).astype(int), x=x)
    hg.run("train", "nodes", "g", "-o", "m.hg", "--no-baselines")
    found = [float(row["p_1"]) for row in hg.rows("predict", "m.hg", "g")]
    assert np.abs(found - truth).mean() < 0.05


def test_given_options_are_never_searched_over(hg):
    summary = hg.json(
        "train", "nodes", "example:company", "--encoder", "gin", "--layers", 3, "--epochs", 4, "--levels", 1
    )
    assert (summary["recipe"]["encoder"], summary["recipe"]["layers"], len(summary["levels"])) == (
        "gin",
        3,
        2,
    )
    assert all(trial["hierarchical"] and trial["epochs"] == 4 for trial in summary["search"])


def test_two_layers_reach_thirty_hops_only_through_the_hierarchy(hg):
    generated.long_range(hg.folder / "g", paths=120)
    summary = hg.json("train", "nodes", "g", "--layers", 2)
    assert summary["test"]["accuracy"] > 0.9
    assert summary["baselines"]["flat"]["accuracy"] < 0.65


@pytest.mark.parametrize("columns", [0, 4])
def test_few_labels_and_useless_features_do_as_well_as_label_spreading(hg, columns):
    edges, block, _ = blocks(4, 150)
    noise = {f"x{i}": np.random.default_rng(i).standard_normal(600) for i in range(columns)}
    hg.graph("g", edges, label=block, split=np.where(np.arange(600) % 150 < 5, "train", "test"), **noise)
    summary = hg.json("train", "nodes", "g")
    assert summary["recipe"]["name"] == "safe"
    assert summary["test"]["accuracy"] >= summary["baselines"]["label_spreading"]["accuracy"]


@pytest.mark.parametrize("labelled", [60, 150])
def test_a_few_dozen_labels_are_enough_to_notice_a_useless_graph(hg, labelled):
    truth = np.arange(600) % 3
    label = [t if v < labelled else "" for v, t in enumerate(truth)]
    hg.graph("g", random_edges(600, 2400), label=label, colour=np.array(["red", "green", "blue"])[truth])
    assert np.mean(np.array(hg.labels("g", "--no-baselines"), int) == truth) > 0.9


def test_a_number_may_follow_the_size_of_sparse_features(hg):
    rng = np.random.default_rng(0)
    features = rng.random((600, 40)) * (rng.random((600, 40)) < 0.15)
    hg.graph("g", random_edges(600, 1800), label=1000 * features[:, 0])
    np.save(hg.folder / "g/features.npy", features)
    assert hg.json("train", "nodes", "g", "--no-baselines")["test"]["r2"] > 0.95


def test_time_holds_out_the_latest_nodes(hg):
    edges, block, _ = blocks(2, 50)
    hg.graph("g", edges, label=block, joined=range(2100, 2000, -1))
    assert (
        hg.json("train", "nodes", "g", "--time", "joined", "--save-split", "s.csv", *QUICK)["data"][
            "features"
        ]
        == 0
    )
    parts = [line.split(",")[1] for line in (hg.folder / "s.csv").read_text().split()[1:]]
    assert parts == ["test"] * 10 + ["val"] * 10 + ["train"] * 80
