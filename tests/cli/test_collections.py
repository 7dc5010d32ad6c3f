import gzip
import shutil

import numpy as np
import pytest
from graphs import numbers
from samples import OGB, TU

SMALL = ("--width", 16, "--epochs", 2, "--no-baselines")


def ring_or_tree(rng, is_ring, size):
    return [(v, (v + 1) % size if is_ring else int(rng.integers(max(v, 1)))) for v in range(size)]


def shapes(count=60, seed=0):
    """For each graph: its name, label, edges and colours."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(6, 15, count)
    return [
        (
            f"s{seed}g{g}",
            "ring" if g % 2 else "tree",
            ring_or_tree(rng, g % 2, size),
            rng.choice(["r", "b"], size),
        )
        for g, size in enumerate(sizes)
    ]


def write(hg, name, graphs, local_ids=False):
    def node(graph, v):
        return v if local_ids else f"{graph}-{v}"

    edges = [(g, node(g, v), node(g, u)) for g, _, own, _ in graphs for v, u in own]
    nodes = [(node(g, v), g, colour) for g, _, _, colours in graphs for v, colour in enumerate(colours)]
    hg.write(f"{name}/edges.csv", [("graph", "source", "target"), *edges])
    hg.write(f"{name}/nodes.csv", [("id", "graph", "colour"), *nodes])
    hg.write(f"{name}/graphs.csv", [("graph", "label"), *(graph[:2] for graph in graphs)])
    return name


def test_train_graphs_predicts_new_graphs(hg):
    summary = hg.json("train", "graphs", write(hg, "old", shapes()), "-o", "m.hg", "--folds", 3, *SMALL[:4])
    assert summary["test"]["accuracy"] > 0.95
    assert set(summary["baselines"]) == {"flat", "features_only", "vectors_only", "weisfeiler_lehman"}
    new = shapes(20, seed=1)
    rows = hg.rows("predict", "m.hg", write(hg, "new", [(name, "", *rest) for name, _, *rest in new], True))
    assert [(row["graph"], row["label"], row["known"]) for row in rows] == [(*graph[:2], "") for graph in new]


def test_amounts_are_predicted_in_their_units(hg):
    def counted(graphs):
        return [(name, 1000.5 * sum(colours == "r"), edges, colours) for name, _, edges, colours in graphs]

    hg.run("train", "graphs", write(hg, "old", counted(shapes())), "-o", "m.hg", *SMALL)
    new = counted(shapes(20, seed=1))
    values = [float(row["value"]) for row in hg.rows("predict", "m.hg", write(hg, "new", new))]
    assert values == pytest.approx([graph[1] for graph in new], abs=100)


@pytest.mark.parametrize("options", [(), ("--preset", "paper"), ("--preset", "paper", "--encoder", "gat")])
def test_a_graph_gives_the_same_alone_among_others_and_renumbered(hg, options):
    graphs = shapes()
    hg.run("train", "embedding", write(hg, "all", graphs), "-o", "m.hg", *SMALL, *options)
    name, label, edges, colours = graphs[4]
    order = np.random.default_rng(0).permutation(len(colours))
    renumbered = (name, label, [(order[v], order[u]) for v, u in edges], colours[np.argsort(order)])
    among = numbers(hg.rows("embed", "m.hg", "all", "--of", "graphs"))[4]
    for graph in (graphs[4], renumbered):
        (alone,) = numbers(hg.rows("embed", "m.hg", write(hg, "one", [graph]), "--of", "graphs"))
        assert alone == pytest.approx(among, abs=2e-3 * np.abs(among).max())


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_every_graph_gets_one_finite_row_in_input_order(hg, preset):
    large = ("large", "", [(v, v // 2) for v in range(5000)], ["r"] * 5000)
    graphs = [(name, "", *rest) for name, _, *rest in shapes(30)]
    graphs = [("one", "", [], ["b"]), *graphs, large, ("edgeless", "", [], ["r"] * 3)]
    data = write(hg, "g", graphs)
    hg.run("train", "embedding", data, "-o", "m.hg", "--preset", preset, *SMALL)
    for _ in range(2):
        rows = hg.rows("embed", "m.hg", data, "--of", "graphs")
        assert [row["graph"] for row in rows] == [graph[0] for graph in graphs]
        assert np.isfinite(numbers(rows)).all()
        (hg.folder / data / "graphs.csv").unlink(missing_ok=True)


def test_changing_graph_labels_changes_no_vector(hg):
    tables = []
    for shift in (0, 1):
        graphs = [(name, (g // 3 + shift * g) % 2, *rest) for g, (name, _, *rest) in enumerate(shapes())]
        hg.run("train", "graphs", write(hg, "g", graphs), "-o", "m.hg", *SMALL)
        tables.append(hg.rows("embed", "m.hg", "g", "--of", "graphs"))
    assert tables[0] == tables[1]


def test_labels_that_only_follow_the_order_cannot_be_learned(hg):
    graphs = [(name, int(g >= 100), *rest) for g, (name, _, *rest) in enumerate(shapes(200))]
    assert hg.json("train", "graphs", write(hg, "g", graphs), "--folds", 5, *SMALL)["test"]["accuracy"] < 0.62


def test_each_graph_may_number_its_own_nodes(hg):
    graphs = shapes(6)
    counts = [hg.json("inspect", write(hg, "g", graphs, local))["data"] for local in (False, True)]
    assert counts[0] == counts[1]
    assert list(hg.rows("communities", "g")[0].values())[:2] == ["0", "s0g0"]
    alone = hg.json("inspect", "g/edges.csv", "--labels", "g/graphs.csv")
    assert alone["data"]["graphs"] == alone["graph_labels"]["labelled"] == 6
    assert "needs a column 'graph'" in hg.error("inspect", "g", "--nodes", hg.write("n.csv", "id,x\n0,1\n"))


def test_a_label_repeated_on_a_graphs_nodes_is_the_graphs(hg):
    graphs = shapes()
    write(hg, "g", graphs)
    (hg.folder / "g/graphs.csv").unlink()
    rows = [(f"{g}-{v}", g, label) for g, label, _, colours in graphs for v in range(len(colours))]
    hg.write("g/nodes.csv", [("id", "graph", "label"), *rows])
    assert (
        hg.json("train", "graphs", "g", "--folds", 3, "--save-split", "s.csv", *SMALL)["test"]["accuracy"]
        > 0.95
    )
    assert (hg.folder / "s.csv").read_text().startswith("graph,fold\n")


def test_a_graph_table_of_other_graphs_is_refused(hg):
    other = hg.write("other.csv", "graph,label\nx,1\ny,2\n")
    assert "'s0g0'" in hg.error("inspect", write(hg, "g", shapes(4)), "--graphs", other)


@pytest.mark.parametrize(("files", "features"), [(TU, 6), (OGB, 7)])
def test_published_layouts_load_as_folders_and_archives(hg, files, features):
    for name, text in files.items():
        path = hg.write(f"download/set/{name}", text)
        if files is OGB:
            path.rename(f"{path}.gz").write_bytes(gzip.compress(text.encode()))
    archive = shutil.make_archive(hg.folder / "set", "zip", hg.folder / "download")
    for data in ("download", "download/set", archive):
        summary = hg.json("inspect", data)
        assert summary["data"] == {"nodes": 6, "edges": 2, "features": features, "graphs": 3}
        assert summary["graph_labels"] == {"labelled": 3, "read_as": "2 classes"}
        assert "labels" not in summary


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (TU | {"X_A.txt": "1, 7\n"}, "from 1 to 6"),
        (TU | {"X_A.txt": "1, 4\n"}, "edges connect it"),
        (TU | {"X_node_labels.txt": "1\n"}, "1 row where 6"),
        (TU | {"X_graph_labels.txt": "1\n"}, "1 row where 3"),
        (OGB | {"raw/edge.csv": "0,1\n0,2\n"}, "graph 1 has no node 2"),
        (OGB | {"raw/num-edge-list.csv": "1\n5\n0\n"}, "num-edge-list"),
        (OGB | {"raw/num-node-list.csv": "2000000000\n2\n1\n"}, "the limit"),
    ],
)
def test_layouts_whose_files_disagree_are_refused(hg, files, message):
    for name, text in files.items():
        hg.write(f"set/{name}", text)
    assert message in hg.error("inspect", "set")


def with_node_columns(hg, graphs, **columns):
    """Each column is a function of the graph's number and the node's."""
    write(hg, "g", graphs)
    rows = [
        (f"{name}-{v}", name, *(value(g, v) for value in columns.values()))
        for g, (name, _, _, colours) in enumerate(graphs)
        for v in range(len(colours))
    ]
    hg.write("g/nodes.csv", [("id", "graph", *columns), *rows])
    return "g"


def test_a_split_or_a_time_on_the_nodes_is_their_graphs(hg):
    data = with_node_columns(
        hg, shapes(), split=lambda g, _: "test" if g < 14 else "train", year=lambda g, v: g + v
    )
    assert hg.json("train", "graphs", data, *SMALL)["split"]["test"] == 14
    assert hg.json("train", "graphs", data, "--time", "year", *SMALL)["split"]["test"] == 14
    by_time = hg.json("train", "graphs", data, "--time", "year", "--ignore", "split", *SMALL)
    assert "time" in by_time["split"]["name"]
    with_node_columns(hg, shapes(), split=lambda _, v: "test" if v == 3 else "train")
    assert "'s0g0' differ in their split" in hg.error("train", "graphs", data, *SMALL)


def test_the_sum_of_a_feature_is_learned(hg):
    graphs = [
        (name, sum(100.5 + g * v % 7 for v in range(len(colours))), edges, colours)
        for g, (name, _, edges, colours) in enumerate(shapes())
    ]
    data = with_node_columns(hg, graphs, x=lambda g, v: 100.5 + g * v % 7)
    assert hg.json("train", "graphs", data, "--folds", 3, *SMALL)["test"]["r2"] > 0.999


def test_node_columns_that_are_or_tell_labels_draw_notices(hg):
    data = with_node_columns(hg, shapes(), label=lambda _, v: f"atom{v % 3}", copy=lambda g, _: g % 2)
    notices = hg.run("train", "graphs", data, *SMALL).stderr
    assert "--categories label" in notices
    assert "'copy' alone gives the label away" in notices
    assert hg.json("inspect", data, "--categories", "label")["data"]["features"] == 5


def test_the_edge_table_names_the_graphs_that_the_node_table_lacks(hg):
    graphs = shapes(6)
    write(
        hg, "g", [(*graph[:3], graph[3] if g != 2 else []) for g, graph in enumerate(graphs)], local_ids=True
    )
    summary = hg.json("inspect", "g")
    assert summary["data"]["graphs"] == summary["graph_labels"]["labelled"] == 6


def test_a_collection_is_not_the_graph_that_shares_its_ids(hg):
    hg.run("train", "embedding", "example:grid", "-o", "m.hg", *SMALL)
    assert "is not the graph" in hg.error("embed", "m.hg", write(hg, "g", shapes(300), local_ids=True))


def test_one_cluster_for_all_has_no_modularity(hg):
    summary = hg.json("train", "embedding", write(hg, "g", shapes()), "--clusters", 1, *SMALL)
    assert summary["levels"][1:] == [1, 1]
    assert summary["modularity"] == pytest.approx(0)


def test_for_can_name_one_graphs_node(hg):
    hg.run("train", "embedding", write(hg, "g", shapes(6), local_ids=True), "-o", "m.hg", *SMALL)
    (row,) = hg.rows("embed", "m.hg", "g", "--similar", 1, "--for", "0@s0g3")
    assert (row["source"], row["source_graph"]) == ("0", "s0g3")
