import numpy as np
from graphs import random_edges

FAST = ("--hierarchy", "none", "--no-baselines")


def test_repeats_merge_within_a_direction(hg):
    data = hg.graph("g", [("a", "b"), ("b", "a"), ("a", "b"), ("a", "a"), ("b", "c")])
    summary = hg.json("inspect", data, "--directed")
    assert summary["data"] == {"nodes": 3, "edges": 3, "features": 4, "graphs": 1}
    assert (summary["merged"]["repeats"], summary["merged"]["self_loops"]) == (1, 1)


def test_messages_in_and_out_differ(hg):
    rng = np.random.default_rng(0)
    x, ring = rng.standard_normal(600), [(v, (v + 1) % 600) for v in range(600)]
    data = hg.graph("g", ring, label=np.roll(x, -1) > np.roll(x, 1), x=x)
    assert hg.json("train", "nodes", data, *FAST)["test"]["accuracy"] < 0.75
    assert hg.json("train", "nodes", data, "--directed", "-o", "m.hg", *FAST)["test"]["accuracy"] > 0.9
    assert np.mean([row["label"] == row["known"] for row in hg.rows("predict", "m.hg", data)]) > 0.9


def test_the_count_of_repeated_rows_is_a_feature(hg):
    edges = [(v, (v + 1) % 300) for v in range(300) for _ in range(9 if v % 7 < 3 else 1)]
    data = hg.graph("g", edges, label=[v % 7 < 3 for v in range(300)])
    assert hg.json("train", "nodes", data, "--directed", *FAST)["test"]["accuracy"] == 1


def test_links_are_offered_in_the_likely_direction(hg):
    edges = {(v, (v + step) % 120) for v in range(120) for step in (1, 2, 3, 4)} - {(50, 52)}
    summary = hg.json("train", "links", hg.graph("g", sorted(edges)), "--directed", "-o", "m.hg", *FAST)
    assert summary["test"]["direction"] > 0.9
    (best,) = hg.rows("predict", "m.hg", "g", "--top-overall", 1)
    assert (best["source"], best["target"]) == ("50", "52")
    pairs = hg.write("pairs.csv", "source,target\n50,52\n52,50\n")
    forward, backward = (float(row["score"]) for row in hg.rows("predict", "m.hg", "g", "--pairs", pairs))
    assert forward > 5 * backward


def test_an_unanswered_edge_is_offered_where_edges_are_mostly_mutual(hg):
    edges = {(v, (v + step) % 120) for v in range(120) for step in (-2, -1, 1, 2)} - {(50, 52)}
    hg.run("train", "links", hg.graph("g", sorted(edges)), "--directed", "-o", "m.hg", *FAST)
    assert hg.rows("predict", "m.hg", "g", "--top", 1, "--for", 50)[0]["target"] == "52"


def test_no_held_out_arc_leaks_into_a_random_graphs_score(hg):
    edges = random_edges(400, 2000)
    data = hg.graph("g", edges + [(u, v) for v, u in edges[:1000]])
    assert abs(hg.json("train", "links", data, "--directed", *FAST)["test"]["auc"] - 0.5) < 0.08


def test_graphs_that_differ_only_in_direction_are_told_apart(hg):
    stars = [(g, *((0, v) if g % 2 else (v, 0))) for g in range(60) for v in range(1, 4 + g % 5)]
    hg.write("g/edges.csv", [("graph", "source", "target"), *stars])
    hg.write("g/graphs.csv", [("graph", "label"), *((g, g % 2) for g in range(60))])
    options = ("--folds", 3, "--width", 16, "--epochs", 2, "--no-baselines")
    assert hg.json("train", "graphs", "g", "--directed", *options)["test"]["accuracy"] == 1
