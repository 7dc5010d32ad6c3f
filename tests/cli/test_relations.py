"""Relations and edge features in message passing and in link prediction."""

import csv
import json
from collections import Counter

import numpy as np
import pytest
from graphs import numbers

NODE_COUNT = 1000
NETWORK = ("--encoder", "sage", "--no-baselines", "--epochs", 60, "--width", 16)
BRIEF = ("--hierarchy", "none", "--no-baselines", "--epochs", 3)


def write_graph(hg, header, edges, name="g", **node_columns):
    hg.graph(name, [], **node_columns)
    hg.write(f"{name}/edges.csv", [("source", "target", *header), *edges])
    return name


def write_amount_task(hg):
    """The label is the sign of the total amount on a node's edges. Every edge has two rows."""
    rng = np.random.default_rng(0)
    pairs = [(v, (v + step) % NODE_COUNT) for v in range(NODE_COUNT) for step in (1, 7)] * 2
    amounts, totals = rng.standard_normal(len(pairs)).round(3), np.zeros(NODE_COUNT)
    for pair, amount in zip(pairs, amounts, strict=True):
        totals[list(pair)] += amount
    edges = [(*pair, amount) for pair, amount in zip(pairs, amounts, strict=True)]
    return write_graph(hg, ["delta"], edges, label=totals > 0, noise=rng.standard_normal(NODE_COUNT))


def write_relation_task(hg):
    """The label is the relation of a node's only outgoing edge."""
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=NODE_COUNT)
    edges = [(v, (v + 1) % NODE_COUNT, f"r{labels[v]}") for v in range(NODE_COUNT)]
    return write_graph(hg, ["relation"], edges, label=labels, noise=rng.standard_normal(NODE_COUNT))


def write_selection_task(hg, column, key, distractors):
    """The label is the feature of the neighbor whose edge has `key` in `column`."""
    rng = np.random.default_rng(0)
    x = rng.choice([-1, 1], NODE_COUNT)
    edges = [(v, (v + 1) % NODE_COUNT, key) for v in range(NODE_COUNT)]
    edges += [(v, (v + d) % NODE_COUNT, rng.choice(distractors)) for v in range(NODE_COUNT) for d in (5, 17)]
    return write_graph(hg, [column], edges, label=np.roll(x, -1) > 0, x=x)


def write_many_relations_task(hg):
    return write_selection_task(hg, "relation", "next", [f"r{i}" for i in range(200)])


def write_signed_task(hg):
    """The label is the feature of a node's only neighbor, times the polarity of their edge."""
    rng = np.random.default_rng(0)
    x, polarity = rng.choice([-1, 1], NODE_COUNT), rng.choice([-1.5, 1.5], NODE_COUNT // 2)
    edges = [(2 * i, 2 * i + 1, value) for i, value in enumerate(polarity)]
    labels = x[np.arange(NODE_COUNT) ^ 1] * np.repeat(polarity, 2) > 0
    return write_graph(hg, ["delta"], edges, label=labels, x=x)


@pytest.mark.parametrize(
    "write_task", [write_amount_task, write_relation_task, write_many_relations_task, write_signed_task]
)
def test_a_network_learns_labels_from_edge_columns(hg, write_task):
    assert hg.json("train", "nodes", write_task(hg), *NETWORK)["test"]["accuracy"] > 0.95


def test_mini_batches_learn_relations_and_layerwise_inference_is_exact(hg):
    data = write_many_relations_task(hg)
    summary = hg.json("train", "nodes", data, *NETWORK, "--epochs", 15, "--batch-nodes", 250, "-o", "m.hg")
    assert summary["test"]["accuracy"] > 0.9
    full, layerwise = (numbers(hg.rows("embed", "m.hg", data, "--batch-nodes", n)) for n in (NODE_COUNT, 100))
    np.testing.assert_allclose(layerwise, full, atol=1e-3)


def test_the_paper_preset_ignores_edge_columns(hg):
    train = ("train", "nodes", write_relation_task(hg), "--preset", "paper", *BRIEF)
    assert hg.json(*train)["test"] == hg.json(*train, "--ignore", "relation")["test"]


def test_results_do_not_depend_on_row_order_or_threads(hg):
    def embed(threads):
        hg.run("train", "nodes", "g", *NETWORK, "--epochs", 3, "--threads", threads, "-o", "m.hg")
        return hg.rows("embed", "m.hg", "g")

    write_amount_task(hg)
    expected = embed(1)
    header, *rows = (hg.folder / "g/edges.csv").read_text().splitlines(keepends=True)
    hg.write("g/edges.csv", "".join([header, *reversed(rows)]))
    assert embed(2) == expected


def test_a_grown_graph_keeps_the_channels_of_training(hg):
    data = write_selection_task(hg, "relation", "next", ["a", "b", "c"])
    hg.run("train", "nodes", data, *NETWORK, "-o", "m.hg")
    with (hg.folder / "g/edges.csv").open("a") as file:  # "c" becomes the most frequent relation
        file.writelines(f"new{v},new{v + d},c\n" for v in range(200) for d in range(1, 9))
    rows = [row for row in hg.rows("predict", "m.hg", data) if not row["id"].startswith("new")]
    assert np.mean([row["label"] == row["known"] for row in rows]) > 0.95


def test_a_checkpoint_detects_changed_edge_columns(hg):
    train = ("train", "nodes", write_relation_task(hg), "--encoder", "sage", *BRIEF, "--checkpoint", "c")
    hg.run(*train)
    hg.write("g/edges.csv", (hg.folder / "g/edges.csv").read_text().replace("r0", "r1", 1))
    assert "edges" in hg.error(*train)


def make_shop_edges():
    """Each user views four items and buys two of those. Shops sell the items."""
    rng = np.random.default_rng(0)
    edges = [(f"shop{i % 5}", f"item{i}", "sells") for i in range(60)]
    for user in range(150):
        items = rng.choice(60, 4, replace=False)
        edges += [(f"user{user}", f"item{i}", "views") for i in items]
        edges += [(f"user{user}", f"item{i}", "buys") for i in items[:2]]
    return edges


def write_shop(hg, edges, header=("relation",)):
    ids = sorted({v for edge in edges for v in edge[:2]})
    return write_graph(hg, header, edges, id=ids, type=[v[:4] for v in ids])


def read_split(hg):
    with (hg.folder / "split.csv").open() as file:
        return list(csv.DictReader(file))


def count_type_pairs(rows):
    return Counter((row["source"][:4], row["target"][:4]) for row in rows)


def test_one_relation_is_held_out_and_recommended(hg):
    edges = make_shop_edges()
    options = ("--relation", "buys", "--save-split", "split.csv", "-o", "m.hg")
    summary = hg.json("train", "links", write_shop(hg, edges), *options, *BRIEF)
    assert summary["test"]["hits_at_10"] > 0.95  # the views stay visible
    bought = {edge[:2] for edge in edges if edge[2] == "buys"}
    split = read_split(hg)
    assert {(row["source"], row["target"]) for row in split if row["edge"] == "1"} == bought
    assert count_type_pairs(split) == {("user", "item"): 600}
    rows = hg.rows("predict", "m.hg", "g", "--top", 2)
    assert count_type_pairs(rows) == {("user", "item"): 300}
    recommended = {(row["source"], row["target"]) for row in rows}
    assert not recommended & bought
    assert len(recommended & {edge[:2] for edge in edges}) > 270
    assert "type 'shop'" in hg.error("predict", "m.hg", "g", "--for", "shop0")
    assert "predicts the relation 'buys'" in hg.error("predict", "m.hg", "g", "--relation", "views")


def test_an_unknown_relation_lists_the_known_ones(hg):
    data = write_shop(hg, make_shop_edges())
    assert "'buys', 'sells', 'views'" in hg.error("train", "links", data, "--relation", "likes")
    assert "no relations" in hg.error("train", "links", "example:grid", "--relation", "likes")


def test_links_of_any_relation_keep_to_the_type_pairs_that_occur(hg):
    hg.run(
        "train", "links", write_shop(hg, make_shop_edges()), "--save-split", "split.csv", "-o", "m.hg", *BRIEF
    )
    for rows in (read_split(hg), hg.rows("predict", "m.hg", "g", "--top", 3)):
        assert {frozenset(pair) for pair in count_type_pairs(rows)} == {
            frozenset({"user", "item"}),
            frozenset({"shop", "item"}),
        }


def test_a_stored_inverse_relation_does_not_reveal_held_out_edges(hg):
    edges = [edge for edge in make_shop_edges() if edge[2] == "views"]
    data = write_shop(hg, edges + [(item, user, "viewed_by") for user, item, _ in edges])
    done = hg.run("train", "links", data, "--relation", "views", "--json", *BRIEF)
    assert "held out together" in done.stderr
    assert json.loads(done.stdout)["test"]["hits_at_10"] < 0.5


@pytest.mark.parametrize("options", [(), ("--relation", "buys"), ("--decoder", "dot")])
def test_the_columns_of_held_out_edges_change_no_score(hg, options):
    def train(changed_splits):
        rng, rows = np.random.default_rng(0), []
        for source, target, relation in make_shop_edges():
            split = {"0": "test", "1": "val"}.get(target[-1], "train") if relation == "buys" else "train"
            row = [source, target, relation, rng.normal(), split, rng.choice([-1, 1, 2])]
            if split in changed_splits:
                row[2:4] = [relation if "--relation" in options else "views", 1000]
                row[5] = -2
            rows.append(row)
        data = write_shop(hg, rows, ("relation", "delta", "split", "weight"))
        summary = hg.json("train", "links", data, "--save-split", "split.csv", *options, *BRIEF[2:])
        held_out = {frozenset(row[:2]) for row in rows if row[4] == "test"}
        assert held_out == {
            frozenset((row["source"], row["target"]))
            for row in read_split(hg)
            if (row["split"], row["edge"]) == ("test", "1")
        }
        return summary["validation"], summary["test"]

    unchanged = train(())
    assert train(("test",)) == unchanged
    assert train(("val", "test"))[0] == unchanged[0]  # the test is predicted from the validation edges too


def test_pairs_are_found_where_ids_repeat_between_types(hg):
    edges = [(u[4:], v[4:], relation, u[:4], v[:4]) for u, v, relation in make_shop_edges()]
    hg.write("e.csv", [("source", "target", "relation", "source_type", "target_type"), *edges])
    bought = next(edge for edge in edges if edge[2] == "buys" and edge[0] == "1")
    hg.write("ids.csv", [("source", "target"), bought[:2]])
    hg.write("typed.csv", [("source", "target", "source_type", "target_type"), (*bought[:2], *bought[3:])])
    hg.run("train", "links", "e.csv", "--relation", "buys", "-o", "buys.hg", *BRIEF)
    assert float(hg.rows("predict", "buys.hg", "e.csv", "--pairs", "ids.csv")[0]["score"]) == 1
    hg.run("train", "links", "e.csv", "-o", "any.hg", *BRIEF)
    assert float(hg.rows("predict", "any.hg", "e.csv", "--pairs", "typed.csv")[0]["score"]) == 1
    assert "ambiguous" in hg.error("predict", "any.hg", "e.csv", "--pairs", "ids.csv")


def test_by_time_later_edges_of_other_relations_are_hidden(hg):
    def train(view_delay):
        rows = [(*edge, int(edge[0][4:]) + view_delay * (edge[2] == "views")) for edge in make_shop_edges()]
        data = write_shop(hg, rows, ("relation", "when"))
        return hg.json("train", "links", data, "--relation", "buys", "--time", "when", *BRIEF)["test"]["mrr"]

    assert train(view_delay=-1000) > 0.4
    assert train(view_delay=1000) < 0.2
