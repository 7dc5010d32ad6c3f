import csv
import zipfile
from itertools import combinations

import numpy as np
import pytest
from graphs import blocks, numbers, random_edges, two_cliques

BRIEF = ("--epochs", 5, "--no-baselines")


def pairs_in(rows):
    return [(row["source"], row["target"]) for row in rows]


def saved_split(hg, *arguments):
    """The pairs of each (split, edge)."""
    hg.run("train", "links", *arguments, "--save-split", "split.csv")
    parts = {}
    for row in csv.DictReader((hg.folder / "split.csv").read_text().splitlines()):
        parts.setdefault((row["split"], row["edge"]), []).append((int(row["source"]), int(row["target"])))
    return parts


def shop(people=120, items=60, seed=0):
    """Each person buys within one of three tastes; item 0 is a hit with everyone."""
    rng = np.random.default_rng(seed)
    bought = [(p, 3 * i + p % 3) for p in range(people) for i in rng.choice(items // 3, 7, replace=False)]
    return sorted({*bought, *((p, 0) for p in range(people))})


@pytest.mark.parametrize("seed", range(6))
def test_the_edge_removed_from_a_clique_ranks_first(hg, seed):
    edges = [edge for edge in two_cliques(6) if edge != (1, 3)]
    hg.run("train", "links", hg.graph("g", edges), "-o", "m.hg", "--seed", seed)
    assert pairs_in(hg.rows("predict", "m.hg", "g", "--top-overall", 1)) == [("1", "3")]
    offered = {frozenset(map(int, pair)) for pair in pairs_in(hg.rows("predict", "m.hg", "g", "--top", 99))}
    assert offered == set(map(frozenset, combinations(range(12), 2))) - set(map(frozenset, edges))


def test_the_split_is_80_10_10_and_shares_no_pair(hg):
    ring = [(v, (v + 1) % 200) for v in range(200)]
    parts = saved_split(hg, hg.graph("g", ring + [(b, a) for a, b in ring]), *BRIEF)
    assert {key: len(pairs) for key, pairs in parts.items()} == {
        (name, edge): size for name, size in [("train", 160), ("val", 20), ("test", 20)] for edge in "01"
    }
    assert len({frozenset(pair) for pairs in parts.values() for pair in pairs}) == 400
    assert all((edge == "1") == (b - a in (1, 199)) for (_, edge), pairs in parts.items() for a, b in pairs)


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_held_out_edges_reach_neither_messages_features_nor_the_hierarchy(hg, preset):
    """A graph that has the held-out edges, both ways, scores exactly like one that never had them."""
    edges, _, x = blocks()
    edges = sorted({(min(edge), max(edge)) for edge in edges if edge[0] != edge[1]})
    hg.write("val.csv", [("source", "target"), *edges[::10]])
    hg.write("test.csv", [("source", "target"), *edges[1::10]])
    hg.graph("with", edges + [(b, a) for a, b in edges], x=x)
    hg.graph("without", [edge for i, edge in enumerate(edges) if i % 10 > 1], x=x)
    options = (
        "--validation-edges",
        "val.csv",
        "--test-edges",
        "test.csv",
        "--preset",
        preset,
        "--epochs",
        10,
    )
    whole, cut = (hg.json("train", "links", data, *options) for data in ("with", "without"))
    for key in ("levels", "modularity", "split", "validation", "test", "baselines"):
        assert whole[key] == cut[key]


def test_test_edges_do_not_shape_the_decoder(hg):
    hg.graph("g", [(a, b) for a, b in blocks()[0] if abs(a - b) != 90])
    decoders = []
    for first in (0, 100):
        hg.write("test.csv", [("source", "target"), *((v, v + 90) for v in range(first, first + 20))])
        hg.run("train", "links", "g", "--test-edges", "test.csv", "-o", "m.hg", *BRIEF)
        with zipfile.ZipFile(hg.folder / "m.hg") as model:
            decoders.append({name: model.read(name) for name in model.namelist() if "decoder" in name})
    assert decoders[0] == decoders[1] != {}


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_a_random_graph_scores_at_chance(hg, preset):
    hg.graph("g", random_edges(1500, 9000))
    assert hg.json("train", "links", "g", "--preset", preset, *BRIEF)["test"]["auc"] == pytest.approx(
        0.5, abs=0.03
    )


def test_the_grid_beats_its_baselines(hg):
    summary = hg.json("train", "links", "example:grid")
    assert set(summary["baselines"]) == {"flat", "adamic_adar", "degrees", "popularity"}
    assert summary["test"]["auc"] > 0.97
    assert summary["test"]["hits_at_10"] > 0.8 > summary["baselines"]["adamic_adar"]["hits_at_10"]


def test_graphs_with_nothing_to_predict_are_refused(hg):
    assert "is complete" in hg.error("train", "links", hg.graph("complete", combinations(range(30), 2)))
    assert "at least 10" in hg.error("train", "links", hg.graph("tiny", [(0, 1), (1, 2)]))


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_pairs_and_offers_agree(hg, preset):
    edges, _, x = blocks()
    hg.run("train", "links", hg.graph("g", edges, x=x), "-o", "m.hg", "--preset", preset, *BRIEF)
    offers = hg.rows("predict", "m.hg", "g", "--top", 3, "--for", "200,7")
    assert [row["source"] for row in offers] == ["200"] * 3 + ["7"] * 3
    assert offers[3:] == hg.rows("predict", "m.hg", "g", "--top", 3)[21:24]
    hg.write("pairs.csv", [(b, a) for a, b in pairs_in(offers)])
    scored = hg.rows("predict", "m.hg", "g", "--pairs", "pairs.csv")
    assert [(row["target"], row["source"], row["score"]) for row in scored] == [
        tuple(row.values()) for row in offers
    ]

    known = {frozenset(map(int, edge)) for edge in edges}
    hg.write("all.csv", [pair for pair in combinations(range(240), 2) if frozenset(pair) not in known])
    best = sorted(hg.rows("predict", "m.hg", "g", "--pairs", "all.csv"), key=lambda row: -float(row["score"]))
    found = hg.rows("predict", "m.hg", "g", "--top-overall", 20)
    assert [row["score"] for row in found] == [row["score"] for row in best[:20]]


def test_unknown_ids_and_wrong_options_are_named(hg):
    hg.run("train", "links", "example:grid", "-o", "m.hg", *BRIEF)
    predict = ("predict", "m.hg", "example:grid")
    hg.write("pairs.csv", "source,target\n1,2\n3,nobody\n")
    assert "line 3, column 'target': example:grid has no node 'nobody'" in hg.error(
        *predict, "--pairs", "pairs.csv"
    )
    assert "no node 'nobody'" in hg.error(*predict, "--top", 2, "--for", "1,nobody")
    assert "one of" in hg.error(*predict, "--top", 2, "--top-overall", 2)
    assert "train nodes" in hg.error(*predict, "--rank", "a")
    hg.write("known.csv", "source,target\n0,1\n")
    assert "is an edge" in hg.error("train", "links", "example:grid", "--test-non-edges", "known.csv")


def test_offers_cross_the_sides_and_a_newcomer_gets_popular_items(hg):
    bought = shop()
    hg.write("e.csv", [("user_id", "item_id"), *bought])
    summary = hg.json("train", "links", "e.csv", "--sides", 2, "-o", "m.hg")
    assert summary["test"]["hits_at_10"] > summary["baselines"]["degrees"]["hits_at_10"]
    assert "item_neighbours" in summary["baselines"]
    offers = [tuple(map(int, pair)) for pair in pairs_in(hg.rows("predict", "m.hg", "e.csv", "--top", 3))]
    assert len(offers) == 3 * 120
    assert not set(offers) & set(bought)
    assert np.mean([item < 60 and item % 3 == person % 3 for person, item in offers]) > 0.95
    hg.write("people.csv", [("id", "side"), *((p, "source") for p in [*range(120), "new"])])
    assert pairs_in(
        hg.rows("predict", "m.hg", "e.csv", "--nodes", "people.csv", "--top", 1, "--for", "new")
    ) == [("new", "0")]


def test_time_holds_out_the_latest_edges(hg):
    rows = [(v, v + 1, f"2024-{1 + v // 28:02}-{1 + v % 28:02}T10:00:00+01:00") for v in range(100)]
    hg.write("e.csv", [("source", "target", "when"), *rows[::-1], (1, 0, "2030-01-01")])
    parts = saved_split(hg, "e.csv", "--time", "when", *BRIEF)
    assert parts["test", "1"] == [(v, v + 1) for v in range(90, 100)]
    assert parts["val", "1"] == [(v, v + 1) for v in range(80, 90)]
    hg.write("e.csv", [("source", "target", "when"), *rows, (5, 9, "01/02/2024")])
    assert "line 102, column 'when'" in hg.error("train", "links", "e.csv", "--time", "when")


def test_offers_stay_within_a_collections_graphs(hg):
    edges, block, _ = blocks()
    hg.graph("g", [(a, b) for a, b in edges if block[a] == block[b]], graph=block)
    parts = saved_split(hg, "g", "-o", "m.hg", *BRIEF)
    offers = pairs_in(hg.rows("predict", "m.hg", "g", "--top", 90))
    assert all(block[int(a)] == block[int(b)] for a, b in [*offers, *parts["test", "0"]])


def test_a_new_node_is_offered_its_own_block(hg):
    edges, block, _ = blocks()
    hg.run("train", "links", hg.graph("g", edges), "-o", "m.hg", *BRIEF)
    offers = hg.rows("predict", "m.hg", hg.graph("grown", [*edges, (240, 100), (240, 101)]), "--for", 240)
    assert [block[int(row["target"])] for row in offers] == [1] * 10


def test_threads_and_row_order_change_no_byte(hg):
    edges, _, x = blocks()
    results = set()
    for threads in (1, 2, 8):
        hg.graph("g", np.random.default_rng(threads).permutation(edges), x=x)
        hg.run("train", "links", "g", "-o", "m.hg", "--threads", threads, *BRIEF)
        results.add(
            ((hg.folder / "m.hg").read_bytes(), hg.run("predict", "m.hg", "g", "--threads", threads).stdout)
        )
    assert len(results) == 1


def test_by_time_newcomers_are_learned_from(hg):
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, 101)
    rows = [(f"u{p}", f"i{i}", p) for p in range(300) for i in rng.choice(100, 5, p=shares / shares.sum())]
    hg.write("e.csv", [("source", "target", "t"), *rows])
    summary = hg.json("train", "links", "e.csv", "--time", "t", "-o", "m.hg")
    assert summary["test"]["auc"] > summary["baselines"]["popularity"]["auc"] - 0.05
    assert summary["test"]["hits_at_10"] > 0.8 * summary["baselines"]["degrees"]["hits_at_10"]
    hg.write("new.csv", "id\nnewcomer\n")
    offers = hg.rows("predict", "m.hg", "e.csv", "--nodes", "new.csv", "--for", "newcomer", "--top", 2)
    assert {row["target"] for row in offers} == {"i0", "i1"}


def test_a_pair_files_columns_go_by_the_edge_tables_names(hg):
    hg.write("e.csv", [("user_id", "item_id"), *shop()])
    hg.run("train", "links", "e.csv", "--sides", 2, "-o", "m.hg", *BRIEF)
    hg.write("pairs.csv", "item_id,user_id\n50,3\n")
    assert pairs_in(hg.rows("predict", "m.hg", "e.csv", "--pairs", "pairs.csv")) == [("3", "50")]
    hg.write("pairs.csv", "user_id,item_id\n3,90\n")
    assert "no target '90'" in hg.error("predict", "m.hg", "e.csv", "--pairs", "pairs.csv")


@pytest.mark.parametrize("seed", range(3))
def test_the_vectors_tell_blocks_apart(hg, seed):
    edges, block, _ = blocks()
    hg.run("train", "links", hg.graph("g", edges), "-o", "m.hg", "--seed", seed, "--no-baselines")
    vectors = numbers(hg.rows("embed", "m.hg", "g"))
    cosines, same = vectors @ vectors.T, block[:, None] == block
    assert cosines[same].mean() > cosines[~same].mean() + 0.5


def test_a_known_edge_scores_one(hg):
    hg.run("train", "links", "example:grid", "-o", "m.hg", "--epochs", 2, "--no-baselines")
    hg.write("pairs.csv", "source,target\n1,0\n0,399\n")
    known, missing = (
        float(row["score"]) for row in hg.rows("predict", "m.hg", "example:grid", "--pairs", "pairs.csv")
    )
    assert known == 1 > 10 * missing
