"""With --time, rows after a cutoff change no score or prediction before it."""

import json

import numpy as np
import pytest
from graphs import QUICK, blocks, random_edges

NODE_COUNT = 300
FAST = ("--time", "time", "--epochs", 8)


def make_node_table(seed, kind="class"):
    edges, block, x = blocks(3, NODE_COUNT // 3, seed)
    rng = np.random.default_rng(seed)
    columns = {
        "time": rng.permutation(NODE_COUNT),
        "x": x,
        "city": rng.choice(["Oslo", "Rome", "Lima"], NODE_COUNT),
        "label": block + rng.random(NODE_COUNT).round(3) if kind == "number" else block,
    }
    return [(a, b, 1 + (a + b) % 3) for a, b in edges], columns


def write_graph(hg, name, edges, columns):
    hg.graph(name, [], **columns)
    hg.write(f"{name}/edges.csv", [("source", "target", "weight", "time")[: len(edges[0])], *edges])
    return name


def change_later_rows(edges, columns, cutoff, seed):
    """Redraws the features, labels and edges of the nodes from `cutoff` on."""
    rng = np.random.default_rng(seed + 100)
    is_later = columns["time"] >= cutoff
    changed = columns | {
        "x": np.where(is_later, 5 * rng.standard_normal(NODE_COUNT).round(3), columns["x"]),
        "city": np.where(is_later, "Baku", columns["city"]),
        "label": np.where(is_later, rng.integers(5, size=NODE_COUNT), columns["label"]),
    }
    added = [(v, rng.integers(NODE_COUNT), 7) for v in np.flatnonzero(is_later) for _ in range(5)]
    return [*(edge for edge in edges if not is_later[list(edge[:2])].any()), *added], changed


def train_and_predict(hg, data, *options):
    summary = hg.json("train", "nodes", data, "-o", "m.hg", *FAST, *options)
    rows = hg.rows("predict", "m.hg", data)
    return summary, [row.get("value") or (row["label"], row["probability"]) for row in rows]


@pytest.mark.parametrize(
    ("seed", "kind", "options"),
    [
        (0, "class", ()),
        (1, "number", ()),
        (2, "class", ("--label-input", "spread", "--directed")),
        (3, "class", ("--ignore", "x,city", "--hierarchy", "louvain")),
        (4, "class", ("--batch-nodes", 100)),
    ],
)
def test_test_period_nodes_change_nothing_earlier(hg, seed, kind, options):
    edges, columns = make_node_table(seed, kind)
    cutoff = 0.9 * NODE_COUNT
    versions = [(edges, columns), change_later_rows(edges, columns, cutoff, seed)]
    (first, before), (second, after) = (
        train_and_predict(hg, write_graph(hg, f"g{i}", *version), *options)
        for i, version in enumerate(versions)
    )
    assert (first["validation"], first["search"]) == (second["validation"], second["search"])
    assert first["test"] != second["test"]
    earlier = np.flatnonzero(columns["time"] < cutoff)
    assert [before[v] for v in earlier] == [after[v] for v in earlier]


@pytest.mark.parametrize("seed", range(3))
def test_rows_after_the_test_period_change_no_score(hg, seed):
    edges, columns = make_node_table(seed)
    rng = np.random.default_rng(seed)
    edges = [(a, b, weight, max(columns["time"][[a, b]])) for a, b, weight in edges]
    columns["split"] = np.select([columns["time"] < 150, columns["time"] < 220], ["train", "val"], "test")
    later_edges = [(*rng.integers(NODE_COUNT + 40, size=2), 9, 1000) for _ in range(400)]
    new_rows = {"time": 1000, "x": 3.5, "city": "Baku", "label": "", "split": ""}
    grown = {name: [*values, *[new_rows[name]] * 20] for name, values in columns.items()}
    first, before = train_and_predict(hg, write_graph(hg, "old", edges, columns))
    second, after = train_and_predict(hg, write_graph(hg, "new", edges + later_edges, grown))
    assert first["split"] == {"name": "given", "train": 150, "validation": 70, "test": 80}
    assert all(first[key] == second[key] for key in ("validation", "test", "baselines"))
    assert before == after[:NODE_COUNT]
    hits = [before[v][0] == str(columns["label"][v]) for v in np.flatnonzero(columns["split"] == "test")]
    assert np.mean(hits) == pytest.approx(first["test"]["accuracy"], abs=0.05)  # it also has the val labels


def test_the_saved_model_knows_a_class_of_the_latest_nodes(hg):
    label = np.array([v % 2 if v < 160 else 2 for v in range(200)])
    x = label + 0.2 * np.random.default_rng(0).standard_normal(200)
    hg.graph("g", random_edges(200, 400), time=range(200), x=x, label=label)
    predicted = np.array(hg.labels("g", "--time", "time", "--no-baselines"), int)
    assert np.mean(predicted[160:] == 2) > 0.8


def test_tied_times_and_random_splits_are_reported(hg):
    edges, block, _ = blocks()
    hg.graph("g", edges, label=block, time=[2024] * 240)
    assert "same time" in hg.run("train", "nodes", "g", "--time", "time", *QUICK).stderr
    assert "later rows" in hg.error("train", "nodes", "g", "--time", "time", "--labels-per-class", 5)


def test_later_nodes_change_no_earlier_embedding_score(hg):
    edges, columns = make_node_table(0)
    versions = [(edges, columns), change_later_rows(edges, columns, 0.9 * NODE_COUNT, 0)]
    first, second = (
        hg.json(
            "train", "embedding", write_graph(hg, f"g{i}", *version), *FAST, "--width", 8, "--no-baselines"
        )
        for i, version in enumerate(versions)
    )
    assert first["validation"] == second["validation"]


def test_later_graphs_change_no_earlier_graph_prediction(hg):
    outcomes = []
    for late_size in (4, 9):
        sizes = [3 + g % 4 if g < 90 else late_size for g in range(100)]
        rings = [(g, v, (v + 1) % size) for g, size in enumerate(sizes) for v in range(size)]
        hg.write("g/edges.csv", [("graph", "source", "target"), *rings])
        hg.write(
            "g/graphs.csv", [("graph", "time", "label"), *((g, g, f"c{s}") for g, s in enumerate(sizes))]
        )
        summary = hg.json("train", "graphs", "g", *FAST, "--width", 8, "--no-baselines", "-o", "m.hg")
        rows = hg.rows("predict", "m.hg", "g")
        assert {row["label"] for row in rows[90:]} == {f"c{late_size}"}
        outcomes.append((summary["validation"], [(row["label"], row["probability"]) for row in rows[:90]]))
    assert outcomes[0] == outcomes[1]


def make_edge_log(seed):
    """Returns 600 distinct pairs at the times 0 to 599."""
    pairs = {(min(a, b), max(a, b)) for a, b in blocks(seed=seed)[0] if a != b}
    order = np.random.default_rng(seed).permutation(sorted(pairs))[:600]
    return [(a, b, 1, time) for time, (a, b) in enumerate(order.tolist())]


def train_links(hg, rows, *options):
    hg.write("log.csv", [("source", "target", "weight", "time"), *rows])
    return hg.json("train", "links", "log.csv", "--time", "time", "--epochs", 3, *options)


@pytest.mark.parametrize(("seed", "options"), [(0, ()), (1, ("--directed",)), (2, ("--decoder", "dot"))])
def test_later_repeats_and_reverses_change_no_link_score(hg, seed, options):
    rows = make_edge_log(seed)
    repeats = [(*row[:2][:: 1 if i % 2 else -1], 5, 480 + i % 120) for i, row in enumerate(rows[:300])]
    first, second = (train_links(hg, log, *options) for log in (rows, rows + repeats))
    assert all(first[key] == second[key] for key in ("validation", "test", "baselines"))


@pytest.mark.parametrize("seed", range(2))
def test_test_period_edges_change_no_validation_score(hg, seed):
    rows = make_edge_log(seed)
    changed = [*rows[:540], *((a, 1000 + time, 3, time) for a, _, _, time in rows[540:])]
    first, second = (train_links(hg, log, "--no-baselines") for log in (rows, changed))
    assert first["validation"] == second["validation"]
    assert first["test"] != second["test"]


def test_edges_without_a_time_stay_in_training(hg):
    rows = [(a, b, weight, time if time >= 400 else "") for a, b, weight, time in make_edge_log(0)]
    summary = train_links(hg, rows, "--no-baselines", "--save-split", "split.jsonl")
    assert [summary["split"][part] for part in ("train", "validation", "test")] == [560, 20, 20]
    pairs = map(json.loads, (hg.folder / "split.jsonl").read_text().splitlines())
    tested = {(int(p["source"]), int(p["target"])) for p in pairs if (p["split"], p["edge"]) == ("test", 1)}
    assert tested == {row[:2] for row in rows[580:]}


def test_given_test_edges_cannot_precede_training_edges(hg):
    rows = make_edge_log(0)
    hg.write("test.csv", [("source", "target"), *(row[:2] for row in rows[540:])])
    assert train_links(hg, rows, "--test-edges", "test.csv", "--no-baselines")["split"]["test"] == 60
    hg.write("test.csv", [("source", "target"), *(row[:2] for row in rows[300:360])])
    assert "see their future" in hg.error(
        "train", "links", "log.csv", "--time", "time", "--test-edges", "test.csv"
    )


def test_a_later_label_does_not_turn_a_placeholder_into_a_class(hg):
    edges, columns = make_node_table(0)
    scores = []
    for latest_label in (0, -2):
        label = np.where(np.arange(NODE_COUNT) % 4 == 0, -1, columns["label"])
        label[np.argmax(np.where(label < 0, 0, columns["time"]))] = latest_label
        scores.append(
            train_and_predict(hg, write_graph(hg, "g", edges, columns | {"label": label}))[0]["validation"]
        )
    assert scores[0] == scores[1]


def test_a_model_recognizes_its_data_when_most_edges_are_later(hg):
    edges, columns = make_node_table(0)
    dated = [(a, b, weight, 0 if i < 40 else 1000) for i, (a, b, weight) in enumerate(edges)]
    data = write_graph(hg, "g", dated, columns)
    assert len(train_and_predict(hg, data, "--ignore", "x,city")[1]) == NODE_COUNT


def test_an_edge_time_column_of_another_name_is_ambiguous(hg):
    edges, columns = make_node_table(0)
    write_graph(hg, "g", edges, columns)
    hg.write("g/edges.csv", [("source", "target", "date"), *((a, b, "2020-01-01") for a, b, _ in edges)])
    assert "--ignore 'date'" in hg.error("train", "nodes", "g", *FAST)
    assert hg.json("train", "nodes", "g", "--ignore", "date", *FAST)["test"]["accuracy"] > 0.5
