import numpy as np
import pytest
from graphs import QUICK, blocks, random_edges


def test_levels_are_nested_and_match_the_summary(hg):
    summary, rows = hg.json("communities", "example:company"), hg.rows("communities", "example:company")
    names = [name for name in rows[0] if name != "id"]
    assert [len({row[name] for row in rows}) for name in ["id", *names]] == summary["levels"]
    assert len({tuple(row[name] for name in names) for row in rows}) == summary["levels"][1]
    modularities = [grouping["modularity"] for grouping in summary["groupings"]]
    assert modularities == sorted(modularities)


@pytest.mark.parametrize("hierarchy", ["louvain", "leiden"])
def test_a_tied_ring_and_a_huge_star_end(hg, hierarchy):
    hg.graph("ring", [(v, (v + 1) % 50_000) for v in range(50_000)])
    assert hg.json("communities", "ring", "--hierarchy", hierarchy)["modularity"] > 0.98
    hg.write("star.txt", "".join(f"0 {leaf}\n" for leaf in range(1, 1_000_001)))
    assert hg.json("communities", "star.txt", "--hierarchy", hierarchy)["levels"] == [1_000_001, 1]


@pytest.mark.parametrize("count", [1, 2, 7, 240])
def test_count_gives_exactly_that_many_groups(hg, count):
    rows = hg.rows("communities", hg.graph("g", blocks()[0]), "--count", count)
    assert len({row["community"] for row in rows}) == count


def test_count_uses_edges_and_features(hg):
    edges, block, _ = blocks()
    assert hg.json("communities", hg.graph("edges", edges, label=block), "--count", 3)["test"]["nmi"] > 0.9
    hg.graph("features", random_edges(240, 60), label=block, colour=np.array(["red", "green", "blue"])[block])
    summary = hg.json("communities", "features", "--count", 3)
    assert summary["test"]["nmi"] > 0.6 > summary["groupings"][-2]["nmi"]
    assert "more than the 240 nodes" in hg.error("communities", "edges", "--count", 241)


def test_the_written_table_is_the_same_hierarchy_for_training(hg):
    hg.run("communities", "example:company", "--count", 4, "-o", "groups.csv")
    common = ("train", "nodes", "example:company", *QUICK)
    assert hg.json(*common, "--hierarchy", "groups.csv")["test"] == hg.json(*common)["test"]


def test_a_users_hierarchy_may_repeat_names_and_have_gaps(hg):
    hg.graph("g", [(0, 1), (2, 3), (4, 5)], label=["a", "", "", "", "", "b"], x=range(6))
    hg.write("org.csv", "id,team,department\n0,A,sales\n1,B,sales\n2,A,legal\n3,A,legal\n4,C,\n5,C,\n")
    assert hg.json("train", "nodes", "g", "--hierarchy", "org.csv", "-o", "m.hg", *QUICK)["levels"] == [
        6,
        4,
        3,
    ]
    (hg.folder / "org.csv").rename(hg.folder / "moved.csv")
    stored = hg.run("predict", "m.hg", "g").stdout
    assert "--hierarchy FILE" in hg.error("predict", "m.hg", "g", "--new-graph")
    assert hg.run("predict", "m.hg", "g", "--new-graph", "--hierarchy", "moved.csv").stdout == stored
