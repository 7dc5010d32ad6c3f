"""Files from the writers of igraph, SciPy and Gephi."""

import igraph
import networkx as nx
import numpy as np
import pytest
import samples
import scipy.io
import scipy.sparse as sp


def get_counts(hg, *arguments):
    data = hg.json("inspect", *arguments)["data"]
    return data["nodes"], data["edges"]


def get_features(hg, *arguments):
    return {column["name"] for column in hg.json("inspect", *arguments)["columns"] if "type" in column}


def make_igraph():
    graph = igraph.Graph.Famous("Zachary")
    graph.vs["name"] = [f"v{v}" for v in range(34)]
    graph.es["weight"] = [1 + e % 4 / 2 for e in range(78)]
    return graph


@pytest.mark.parametrize("has_extension", [True, False])
@pytest.mark.parametrize(
    "file_format", ["ncol", "pajek", "gml", "graphml", "graphmlz", "edgelist", "adjacency", "dimacs"]
)
def test_igraph_formats_are_read(hg, file_format, has_extension):
    name = f"g.{file_format}" if has_extension else "g.txt"
    options = {"source": 0, "target": 1, "capacity": "weight"} if file_format == "dimacs" else {}
    make_igraph().write(str(hg.folder / name), format=file_format, **options)
    assert get_counts(hg, name) == (34, 78)


@pytest.mark.parametrize(("name", "weights"), [("g.lgl", "weight"), ("g.lgl", None), ("g.txt", None)])
def test_lgl_is_read(hg, name, weights):
    make_igraph().write_lgl(str(hg.folder / name), weights=weights)
    assert get_counts(hg, name) == (34, 78)


def test_an_edge_list_with_one_word_comments_is_not_lgl(hg):
    assert get_counts(hg, hg.write("e.txt", "# 1\n1 2\n2 3\n3 4\n# 2\n1 3\n2 4\n4 5\n")) == (5, 6)


@pytest.mark.parametrize("file_format", ["dot", "leda", "pickle", "picklez"])
def test_unsupported_igraph_formats_are_named(hg, file_format):
    make_igraph().write(str(hg.folder / "g.txt"), format=file_format)
    assert "not supported" in hg.error("inspect", "g.txt")


def test_unsupported_scipy_formats_are_named(hg):
    scipy.io.savemat(hg.folder / "g.mat", {"A": np.eye(3)})
    scipy.io.hb_write(hg.folder / "g.rb", sp.csc_array(np.eye(3)))
    for name in ("g.mat", "g.rb"):
        assert "not supported" in hg.error("inspect", name)


@pytest.mark.parametrize("text", [samples.DIMACS, *samples.DL_FILES])
def test_dimacs_and_ucinet_dl(hg, text):
    assert get_counts(hg, hg.write("g.txt", text)) == (4, 2)


@pytest.mark.parametrize("text", [samples.DIMACS.replace("4 2", "4 3"), samples.DL_FILES[0][:-4]])
def test_truncated_dimacs_and_ucinet_dl_are_errors(hg, text):
    assert "truncated" in hg.error("inspect", hg.write("g.txt", text))


@pytest.mark.parametrize("sparse_format", ["csr", "csc", "coo", "bsr", "dia"])
def test_all_save_npz_formats_are_read(hg, sparse_format):
    sp.save_npz(hg.folder / "g.npz", nx.to_scipy_sparse_array(nx.karate_club_graph(), format=sparse_format))
    assert get_counts(hg, "g.npz") == (34, 78)


@pytest.mark.parametrize("to_matrix", [np.asarray, sp.coo_array])
def test_matrix_market_symmetries(hg, to_matrix):
    matrix = nx.to_numpy_array(nx.karate_club_graph())
    for symmetry in ("general", "symmetric", "hermitian"):
        scipy.io.mmwrite(hg.folder / "g.mtx", to_matrix(matrix), symmetry=symmetry)
        assert get_counts(hg, "g.mtx", "--directed") == (34, 156)
    scipy.io.mmwrite(hg.folder / "g.mtx", to_matrix(np.tril(matrix) - np.triu(matrix)))
    assert "skew-symmetric" in hg.error("inspect", "g.mtx")
    assert get_counts(hg, "g.mtx", "--weight", "none") == (34, 78)


@pytest.mark.parametrize("has_extension", [True, False])
@pytest.mark.parametrize(
    ("extension", "text"),
    [
        ("graphml", samples.GRAPHML),
        ("gexf", samples.GEXF),
        ("gml", samples.GML),
        ("net", samples.PAJEK),
        ("mtx", samples.MATRIX_MARKET),
    ],
)
def test_a_title_above_a_graph_file_is_skipped(hg, extension, text, has_extension):
    name = f"g.{extension}" if has_extension else "g.txt"
    hg.write(name, f"The graph of March\r\nhttps://example.org\n\n{text}")
    assert get_counts(hg, name) == (4, 2)
    assert "line 1: passed over as a title" in hg.run("inspect", name).stderr


@pytest.mark.parametrize(
    "section", ["*Edges\n1 3\n4 1\n2 4", "*Arcs\n3 1\n1 4\n4 2", "*Edgeslist\n4 1 2\n1 3"]
)
def test_a_two_mode_pajek_network_is_bipartite(hg, section):
    hg.write("g.net", f'*Vertices 5 2\n3 "x"\n1 "a"\n{section}\n')
    sides = {row["id"]: row["side"] for row in hg.rows("communities", "g.net")}
    assert sides == {"a": "source", "2": "source", "x": "target", "4": "target", "5": "target"}


WRITERS = {"g.graphml": nx.write_graphml, "g.gexf": nx.write_gexf, "g.gml": nx.write_gml}
DRAWING = ["r", "g", "b", "x", "y", "size"]


def write_attributes(hg, name, attributes):
    graph, rng = nx.cycle_graph(30), np.random.default_rng(0)
    for v in graph:
        graph.nodes[v].update({key: int(rng.integers(256)) for key in attributes}, team="pq"[v // 15])
    WRITERS[name](graph, hg.folder / name)


@pytest.mark.parametrize("name", WRITERS)
def test_drawing_attributes_are_features_only_on_request(hg, name):
    write_attributes(hg, name, [*DRAWING, "age"])
    assert get_features(hg, name) == {"age", "team"}
    assert "describe a drawing" in hg.run("inspect", name).stderr
    assert get_features(hg, name, "--numbers", "x,y", "--label", "size") == {"age", "team", "x", "y"}
    hg.write("n.csv", [("id", "x"), *((v, v) for v in range(30))])
    assert get_features(hg, name, "--nodes", "n.csv") == {"x"}


@pytest.mark.parametrize("attributes", [["size"], ["x", "y"], ["x", "y", "size"], ["r", "g", "b"]])
def test_attributes_of_a_file_that_is_no_drawing_are_features(hg, attributes):
    write_attributes(hg, "g.graphml", attributes)
    assert get_features(hg, "g.graphml") == {*attributes, "team"}


def test_a_model_finds_its_features_among_drawing_attributes(hg):
    write_attributes(hg, "g.graphml", ["x", "y"])
    hg.run("train", "nodes", "g.graphml", "--label", "team", "--epochs", 1, "--no-baselines", "-o", "m.hg")
    write_attributes(hg, "g.graphml", DRAWING)
    assert len(hg.rows("predict", "m.hg", "g.graphml")) == 30


def test_the_drawing_columns_of_a_gephi_table_are_not_features(hg):
    def write_nodes(*first_names):
        rows = [(v, f"n{v}", v % 7, v, -v, 10 + v % 3, f"#00000{v % 2}") for v in range(30)]
        hg.write("g/nodes.csv", [(*first_names, "age", "X", "Y", "Size", "Color"), *rows])
        return hg.graph("g", nx.cycle_graph(30).edges)

    assert get_features(hg, write_nodes("Id", "Label")) == {"age"}
    assert get_features(hg, "g", "--numbers", "x") == {"age", "X"}
    assert get_features(hg, write_nodes("id", "label")) == {"age", "X", "Y", "Size", "Color"}
