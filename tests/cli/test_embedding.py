from itertools import combinations

import numpy as np
import pytest
from graphs import blocks, numbers, two_cliques

SMALL = ("--width", 32, "--epochs", 20, "--no-baselines")


def embed(hg, data, *options, train=SMALL):
    hg.run("train", "embedding", data, "-o", "m.hg", *train)
    return hg.rows("embed", "m.hg", data, *options)


@pytest.mark.parametrize("options", [(), ("--preset", "paper"), ("--preset", "paper", "--encoder", "gat")])
def test_labels_score_the_vectors_beside_the_baselines(hg, options):
    edges, block, feature = blocks()
    data = hg.graph("g", edges, label=block, x=feature, y=np.cos(2 * feature))
    summary = hg.json("train", "embedding", data, "--width", 32, "--epochs", 30, *options)
    assert set(summary["baselines"]) == {"flat", "untrained", "features_only"}
    assert summary["test"]["accuracy"] > summary["baselines"]["features_only"]["accuracy"]


def test_changing_labels_changes_no_vector(hg):
    edges, block, feature = blocks()
    tables = [
        embed(hg, hg.graph("g", edges, label=label, x=feature))
        for label in (
            block,
            np.roll(block, 7) % 2,
            [""] * len(block),
            [f"name{v}" for v in range(len(block))],
        )
    ]
    assert all(table == tables[0] for table in tables)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("count", [("--clusters", 4), ("--pool-ratio", 0.1)])
def test_the_clusters_of_a_ring_of_cliques_are_the_cliques(hg, seed, count):
    clique = np.repeat(np.arange(4), 10)
    edges = [(v, u) for v, u in combinations(range(40), 2) if clique[v] == clique[u]]
    edges += [(v, (v + 1) % 40) for v in range(9, 40, 10)]
    features = np.eye(4)[clique] + 0.5 * np.random.default_rng(seed).standard_normal((40, 4))
    data = hg.graph("g", edges, **{f"x{i}": features[:, i] for i in range(4)})
    rows = embed(hg, data, "--of", "clusters", train=(*count, "--seed", seed))
    assert list(rows[0]) == ["id", "level1", "probability1", "level2", "probability2"]
    assert len({row["level1"] for row in rows}) == 4
    assert len({(row["level1"], row["level2"], own) for row, own in zip(rows, clique, strict=True)}) == 4
    assert all(0 < float(row[name]) <= 1 for row in rows for name in ("probability1", "probability2"))


def test_without_features_the_vectors_tell_communities_apart_and_follow_growth(hg):
    edges, block, _ = blocks()
    summary = hg.json("train", "embedding", hg.graph("g", edges, label=block), "-o", "m.hg", *SMALL)
    assert summary["test"]["accuracy"] > 0.9
    grown = hg.graph("grown", [*edges, ("new", 0), ("new", 1)])
    alike = hg.rows("embed", "m.hg", grown, "--similar", 5, "--for", "new")
    assert [block[int(row["target"])] for row in alike] == [0] * 5
    assert "--featureless structure" in hg.error("embed", "m.hg", hg.graph("other", two_cliques()))


def test_clusters_serve_as_a_hierarchy(hg):
    hg.run("train", "embedding", "example:company", "-o", "m.hg", *SMALL)
    hg.run("embed", "m.hg", "example:company", "--of", "clusters", "-o", "clusters.csv")
    levels = hg.json("communities", "example:company", "--hierarchy", "clusters.csv")["levels"]
    assert len(levels) == 3
    assert levels[1] > 32


@pytest.mark.parametrize("task", ["embedding", "nodes", "links"])
def test_similar_lists_the_largest_cosines_of_any_model(hg, task):
    edges, block, feature = blocks()
    data = hg.graph("g", edges, label=block, x=feature, y=np.cos(2 * feature))
    hg.run("train", task, data, "-o", "m.hg", "--preset", "paper", *SMALL)
    vectors = numbers(hg.rows("embed", "m.hg", data))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors @ vectors.T - 3 * np.eye(len(vectors))
    rows = hg.rows("embed", "m.hg", data, "--similar", 3)
    assert [int(row["source"]) for row in rows] == np.repeat(range(len(vectors)), 3).tolist()
    scores = [float(row["score"]) for row in rows]
    assert scores == pytest.approx(-np.sort(-cosines)[:, :3].ravel(), abs=1e-5)
    assert scores == pytest.approx(
        [cosines[int(row["source"]), int(row["target"])] for row in rows], abs=1e-5
    )


def test_the_same_bytes_at_any_thread_count(hg):
    for data in ("example:company", "example:shapes"):
        for threads in (1, 3):
            hg.run("train", "embedding", data, "-o", f"{threads}.hg", "--epochs", 2, "--threads", threads)
        assert (hg.folder / "1.hg").read_bytes() == (hg.folder / "3.hg").read_bytes()


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_tiny_graphs_and_zero_features_give_finite_vectors(hg, preset):
    for edges, columns in (([], {"x": [1]}), ([], {"x": [0, 0, 0]}), ([(0, 1)], {})):
        rows = embed(hg, hg.graph(f"g{len(columns)}", edges, **columns), train=("--preset", preset, *SMALL))
        assert np.isfinite(numbers(rows)).all()


def test_a_ratio_that_cannot_fit_is_refused_with_the_way_out(hg):
    data = hg.graph("g", [(v, v + 1) for v in range(1000)])
    message = hg.error("train", "embedding", data, "--preset", "paper", "--clusters", 1_000_000)
    assert "G of memory" in message
    assert "--pool-ratio" in message


def test_options_that_do_not_apply_are_named(hg):
    assert "--decoder" in hg.error("train", "embedding", "example:grid", "--decoder", "pairs")
    assert "diffpool or none" in hg.error("train", "embedding", "example:grid", "--hierarchy", "leiden")
    assert "needs a collection" in hg.error("train", "embedding", "example:company", "--folds", 3)
    assert "needs a collection" in hg.error("train", "graphs", "example:company")
    hg.run("train", "embedding", "example:grid", "-o", "m.hg", "--hierarchy", "none", *SMALL)
    assert "hiergraph embed" in hg.error("predict", "m.hg", "example:grid")
    assert "flat" in hg.error("embed", "m.hg", "example:grid", "--of", "clusters")
