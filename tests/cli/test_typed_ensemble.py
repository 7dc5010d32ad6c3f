"""The default ensemble of `train nodes` on graphs with relations and edge features."""

import numpy as np
import pytest

SHORT = ("--epochs", 5)
NODE_COUNT = 900


def write_task(hg, name, column, make_task, seed=0):
    """Each node is the source of four random edges. `make_task` returns their cells and the labels."""
    random = np.random.default_rng(seed)
    sources = np.repeat(np.arange(NODE_COUNT), 4)
    targets = (sources + random.integers(1, NODE_COUNT, len(sources))) % NODE_COUNT
    cells, labels = make_task(random)
    edges = zip(sources, targets, cells.ravel(), strict=True)
    hg.write(f"{name}/edges.csv", [("source", "target", column), *edges])
    hg.write(f"{name}/nodes.csv", [("id", "label"), *enumerate(np.where(labels, "yes", "no"))])
    return name


def make_balance_task(random):
    amounts = random.normal(size=(NODE_COUNT, 4)).round(3)
    return amounts, amounts.sum(axis=1) > 0


def make_maximum_task(random):
    amounts = random.normal(size=(NODE_COUNT, 4)).round(3)
    return amounts, amounts.max(axis=1) > 1


def make_relation_task(random):
    relations = random.choice([f"r{index}" for index in range(6)], size=(NODE_COUNT, 4))
    return relations, (relations == "r3").any(axis=1)


@pytest.mark.parametrize(
    ("column", "make_task"),
    [("change", make_balance_task), ("change", make_maximum_task), ("relation", make_relation_task)],
)
def test_a_label_that_depends_only_on_the_edges_is_learned(hg, column, make_task):
    summary = hg.json("train", "nodes", write_task(hg, "g", column, make_task), *SHORT)
    assert summary["test"]["accuracy"] > 0.95
    assert summary["baselines"]["boosted_trees"]["accuracy"] > 0.95
    assert "relation paths" in {trial["recipe"] for trial in summary["search"]}


def test_without_label_input_the_saved_model_serves_a_new_graph(hg):
    data = write_task(hg, "g", "change", make_balance_task)
    hg.run("train", "nodes", data, *SHORT, "--label-input", "none", "-o", "m.hg")
    other = write_task(hg, "h", "change", make_balance_task, seed=1)
    expected = dict(line.split(",") for line in (hg.folder / "h/nodes.csv").read_text().splitlines())
    assert np.mean([row["label"] == expected[row["id"]] for row in hg.rows("predict", "m.hg", other)]) > 0.95


def test_the_saved_model_does_not_depend_on_the_thread_count(hg):
    data = write_task(hg, "g", "relation", make_relation_task)
    outputs = []
    for threads in (1, 2):
        hg.run("train", "nodes", data, *SHORT, "--threads", threads, "-o", "m.hg")
        outputs.append(hg.rows("predict", "m.hg", data))
    assert outputs[0] == outputs[1]


def test_random_labels_are_predicted_at_chance_even_for_training_nodes(hg):
    labels = np.random.default_rng(1).random(NODE_COUNT) > 0.5
    data = write_task(hg, "g", "relation", lambda random: (make_relation_task(random)[0], labels))
    hg.run("train", "nodes", data, *SHORT, "--hierarchy", "louvain", "-o", "m.hg")
    hits = [(row["label"] == "yes") == labels[int(row["id"])] for row in hg.rows("predict", "m.hg", data)]
    assert np.mean(hits) < 0.7
