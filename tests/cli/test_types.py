"""Node types, relations, edge features and signs, as they are read."""

import random

import numpy as np
import pytest

USERS, ITEMS, SHOPS = ([f"{prefix}{i}" for i in range(n)] for prefix, n in (("u", 40), ("i", 20), ("s", 4)))
EDGE_HEADER = ("source", "target", "type", "amount")
EDGES = [
    *((user, ITEMS[(i + 2 * k) % 20], "buys", i % 7 - 3) for i, user in enumerate(USERS) for k in range(3)),
    *((item, SHOPS[i % 4], "sold_by", "") for i, item in enumerate(ITEMS)),
]
NODE_HEADER = ("id", "type", "size", "label")
NODES = [
    *((user, "user", 20 + i, "ab"[i % 2]) for i, user in enumerate(USERS)),
    *((item, "item", "SML"[i % 3], "") for i, item in enumerate(ITEMS)),
    *((shop, "shop", "", "") for shop in SHOPS),
]
QUICK = ("--epochs", 5, "--no-baselines")


def write_shop(hg, name="g", edges=EDGES, nodes=NODES):
    hg.write(f"{name}/edges.csv", [EDGE_HEADER, *edges])
    hg.write(f"{name}/nodes.csv", [NODE_HEADER, *nodes])
    return name


def count_types(summary):
    return {entry["name"]: entry["nodes"] for entry in summary.get("node_types", [])}


def list_relations(summary):
    return [tuple(entry.values()) for entry in summary.get("relations", [])]


def get_roles(hg, *arguments):
    return {column["name"]: column["role"] for column in hg.json("inspect", *arguments)["columns"]}


def test_each_type_has_its_own_encoding(hg):
    done = hg.run("inspect", write_shop(hg))
    assert done.stderr == ""
    assert "sold_by" in done.stdout
    summary = hg.json("inspect", "g")
    assert count_types(summary) == {"item": 20, "shop": 4, "user": 40}
    assert [[column["type"] for column in entry["columns"]] for entry in summary["node_types"]] == [
        ["3 categories"],
        [],
        ["number"],
    ]
    assert summary["data"]["features"] == 3 + 4 + 1
    assert list_relations(summary) == [("buys", 120, "user", "item"), ("sold_by", 20, "item", "shop")]
    assert summary["edge_features"] == 2


def test_types_can_be_turned_off(hg):
    summary = hg.json("inspect", write_shop(hg), "--edge-type", "none")
    assert [entry[0] for entry in list_relations(summary)] == ["item-shop", "user-item"]
    summary = hg.json("inspect", "g", "--edge-type", "none", "--node-type", "none", "--categories", "size")
    assert not count_types(summary)
    assert not list_relations(summary)


def test_a_label_or_a_single_value_is_no_type(hg):
    data = hg.graph("g", [(0, 1), (1, 2), (2, 3)], type="aabb")
    assert count_types(hg.json("inspect", data)) == {"a": 2, "b": 2}
    assert not count_types(hg.json("inspect", data, "--label", "type"))
    assert not count_types(hg.json("inspect", data, "--labels", hg.write("l.csv", "id,type\n0,a\n2,b\n")))
    assert "both the node type and the label" in hg.error(
        "inspect", data, "--label", "type", "--node-type", "type"
    )
    assert not count_types(hg.json("inspect", hg.graph("h", [(0, 1), (1, 2)], type="aaa")))


def test_a_matrix_for_each_type(hg):
    np.save(hg.folder / write_shop(hg) / "features-item.npy", np.arange(60.0).reshape(20, 3))
    np.save(hg.folder / "shops.npy", np.eye(4))
    summary = hg.json("inspect", "g", "--features", "shop=shops.npy")
    assert [entry.get("matrix", {}).get("columns") for entry in summary["node_types"]] == [3, 4, None]
    message = hg.error("inspect", "g", "--features", "item=shops.npy")
    assert "shops.npy has 4 rows" in message
    assert "20 nodes of the type 'item'" in message
    message = hg.error("inspect", "g", "--features", "store=shops.npy")
    assert "'store'" in message
    assert "'item', 'shop', 'user'" in message


def test_results_do_not_depend_on_the_order_of_rows(hg):
    edges = EDGES + [(*edge[:3], 9) for edge in EDGES[:30]]
    matrix = np.random.default_rng(0).normal(size=(40, 3))
    outputs = []
    for name, step in (("g", 1), ("h", -1)):
        write_shop(hg, name, random.Random(step).sample(edges, len(edges)), NODES[::step])
        np.save(hg.folder / name / "features-user.npy", matrix[::step])
        hg.run("train", "nodes", name, "-o", "m.hg", *QUICK)
        outputs.append(sorted(hg.run("predict", "m.hg", name).stdout.splitlines()))
    assert outputs[0] == outputs[1]
    assert outputs[0][20].startswith("id,type,label,")


def test_prediction_rejects_an_unknown_type(hg):
    hg.run("train", "nodes", write_shop(hg), "-o", "m.hg", *QUICK)
    message = hg.error("predict", "m.hg", write_shop(hg, "h", nodes=[*NODES, ("b0", "brand", "", "")]))
    assert "nodes.csv" in message
    assert "'b0' has the type 'brand'" in message
    grown = write_shop(hg, "grown", [*EDGES, ("u99", "i0", "buys", 1)])
    assert hg.rows("predict", "m.hg", grown)[-1]["type"] == "user"


def test_a_relation_named_after_types_must_join_them(hg):
    edges = [(*edge[:2], {"buys": "user-item", "sold_by": "item-shop"}[edge[2]], "") for edge in EDGES]
    message = hg.error("inspect", write_shop(hg, edges=[*edges, ("u0", "s0", "user-item", "")]))
    assert "edges.csv, line 142" in message
    assert "'s0' of type 'shop'" in message


@pytest.mark.parametrize(
    "edges",
    [
        "source,target,source_type,target_type\n0,0,user,item\n1,0,user,item\n0,1,user,user\n",
        "source,target,type\n0,0,user__buys__item\n1,0,user__buys__item\n0,1,user-user\n",
    ],
)
def test_ids_may_repeat_between_types(hg, edges):
    hg.write("g/edges.csv", edges)
    hg.write("g/nodes.csv", "id,type\n0,user\n1,user\n0,item\n")
    hg.write("g/labels.csv", "id,type,label\n0,item,a\n")
    summary = hg.json("inspect", "g")
    assert summary["data"]["edges"] == 3
    assert [entry["labelled"] for entry in summary["node_types"]] == [1, 0]
    hg.run("communities", "g", "-o", "levels.csv")
    rows = hg.rows("communities", "g", "--hierarchy", "levels.csv")
    assert [(row["id"], row["type"]) for row in rows] == [("0", "user"), ("1", "user"), ("0", "item")]


def test_endpoint_types_must_be_known_and_consistent(hg):
    hg.write("n.csv", "id,type\n0,user\n1,item\n")
    header = "source,target,source_type,target_type\n"
    hg.write("e.csv", header + "0,1,user,shop\n")
    assert "'shop' is not a node type" in hg.error("inspect", "e.csv", "--nodes", "n.csv")
    assert count_types(hg.json("inspect", "e.csv")) == {"shop": 1, "user": 1}
    hg.write("e.csv", header + "0,1,user,user\n")
    assert "but 'item' in n.csv" in hg.error("inspect", "e.csv", "--nodes", "n.csv")
    hg.write("n.csv", "id,type\n0,user\n0,item\n1,user\n")
    hg.write("e.csv", "source,target\n1,0\n")
    assert "'0' for several node types" in hg.error("inspect", "e.csv", "--nodes", "n.csv")


def test_a_node_table_for_each_type(hg):
    hg.write("e.csv", "user_id,movie_id\n1,1\n1,2\n2,2\n")
    hg.write("u.csv", "user_id,age\n1,30\n2,40\n")
    hg.write("m.csv", "movie_id,type\n1,TV\n2,TV\n3,film\n")
    options = ("e.csv", "--nodes", "viewer=u.csv", "--nodes", "title=m.csv")
    summary = hg.json("inspect", *options)
    assert count_types(summary) == {"title": 3, "viewer": 2}
    assert summary["sides"] == 2
    assert list_relations(summary) == [("viewer-title", 3, "viewer", "title")]
    assert get_roles(hg, *options)["type"] == "feature"
    assert list(hg.rows("communities", *options)[0])[:3] == ["id", "type", "side"]


def test_a_type_column_of_one_side_is_a_feature(hg):
    data = hg.graph("g", [("u", "a"), ("u", "b"), ("v", "c")], id="abc", type=["TV", "TV", "film"])
    assert get_roles(hg, data)["type"] == "feature"
    assert list(hg.rows("communities", data)[0])[:2] == ["id", "side"]


def test_which_edge_columns_are_features(hg):
    header = (
        "Source",
        "Target",
        "Type",
        "Id",
        "order_id",
        "comment",
        "time",
        "rating",
        "paid",
        "label",
        "split",
    )
    rows = [
        (
            i,
            i + 1,
            "Directed",
            i,
            900 + i,
            f"note number {i}",
            1_600_000_000 + i,
            i % 5,
            i % 2,
            "xy"[i % 2],
            "train",
        )
        for i in range(30)
    ]
    hg.write("e.csv", [header, *rows])
    roles = get_roles(hg, "e.csv")
    assert [roles[name] for name in header[2:]] == [*["unused"] * 5, "feature", "feature", "label", "split"]
    roles = get_roles(hg, "e.csv", "--label", "rating", "--text", "comment", "--ignore", "paid")
    assert [roles[name] for name in ("rating", "label", "comment", "paid")] == [
        "label",
        "unused",
        "feature",
        "ignored",
    ]


def test_triples_without_a_header_have_relations(hg):
    hg.write("e.tsv", "a\tlikes\tb\nb\tlikes\tc\nc\tknows\ta\n")
    assert list_relations(hg.json("inspect", "e.tsv")) == [("knows", 1, "", ""), ("likes", 2, "", "")]


def test_a_signed_model_applies_to_positive_weights(hg):
    header = ("source", "target", "weight")
    write_shop(hg)
    hg.write("g/edges.csv", [header, *((*edge[:2], 1 if i % 3 else -2) for i, edge in enumerate(EDGES))])
    hg.run("train", "nodes", "g", "-o", "m.hg", *QUICK)
    hg.write("g/edges.csv", [header, *((*edge[:2], 1) for edge in EDGES)])
    assert len(hg.rows("predict", "m.hg", "g")) == len(NODES)


def test_the_label_is_not_the_weight(hg):
    hg.write("e.csv", "source,target,weight\n0,1,2\n1,2,-3\n")
    summary = hg.json("inspect", "e.csv", "--label", "weight")
    assert not summary["weighted"]
    assert "negative_edges" not in summary
    assert "edge_features" not in summary


@pytest.mark.parametrize("column", ["weight", "sign"])
@pytest.mark.parametrize("hierarchy", ["louvain", "leiden"])
def test_communities_respect_signs(hg, column, hierarchy):
    """The positive edges alone make the nodes 0 to 5 one community, beside a large clique."""
    rows = [
        (v, u, 1) for group in ((0, 1, 2), (3, 4, 5), range(6, 20)) for v in group for u in group if v < u
    ]
    rows += [(0, 3, 1), (1, 4, -1), (2, 5, -1)]
    hg.write("e.csv", [("source", "target", column), *rows])
    assert hg.json("inspect", "e.csv")["negative_edges"] == 2
    top = [list(row.values())[-1] for row in hg.rows("communities", "e.csv", "--hierarchy", hierarchy)]
    assert top[0] == top[1] == top[2] != top[3] == top[4] == top[5]


def test_a_checkpoint_covers_edge_features(hg):
    options = ("train", "nodes", "g", "--checkpoint", "state", *QUICK)
    write_shop(hg)
    hg.run(*options)
    write_shop(hg, edges=[(*EDGES[0][:3], 2), *EDGES[1:]])
    assert "edges" in hg.error(*options)


def test_edge_columns_of_the_tu_layout(hg):
    files = {"A": "1,2\n2,3\n4,5", "graph_indicator": "1\n1\n1\n2\n2", "edge_labels": "0\n1\n2"}
    for name, text in (files | {"edge_attributes": "0.5\n-1\n2"}).items():
        hg.write(f"tu/X_{name}.txt", text + "\n")
    types = {column["name"]: column.get("type") for column in hg.json("inspect", "tu")["columns"]}
    assert (types["edge_label"], types["edge_attribute"]) == ("3 categories", "number")


def test_public_typed_graphs(hg, public):
    summary = hg.json("inspect", public / "typed" / "hgb-dblp")
    assert count_types(summary) == {"author": 4057, "paper": 14328, "term": 7723, "venue": 20}
