import gzip
import resource
import tarfile

import igraph
import networkx as nx
import numpy as np
import pytest
import samples
import scipy.io
import scipy.sparse as sp


def read_back(hg, data, *options):
    """The graph as hiergraph understood it."""
    hg.run("communities", data, "-o", "out.graphml", *options)
    return nx.read_graphml(hg.folder / "out.graphml")


def weights(graph):
    def key(v, u):
        return (str(v), str(u)) if graph.is_directed() else frozenset((str(v), str(u)))

    return {key(v, u): weight for v, u, weight in graph.edges(data="weight", default=1) if v != u}


def types(hg, data, *options):
    return {c["name"]: c["type"] for c in hg.json("inspect", data, *options)["columns"] if "type" in c}


@pytest.mark.parametrize("extension", ["graphml", "gexf", "gml", "net"])
def test_what_the_specifications_allow(hg, extension):
    text = {"graphml": samples.GRAPHML, "gexf": samples.GEXF, "gml": samples.GML, "net": samples.PAJEK}[
        extension
    ]
    data = hg.write(f"g.{extension}", text)
    graph = read_back(hg, data, "--directed")
    assert list(graph) == ["a&b", "c", "d", "lone"]
    assert weights(graph) == {("a&b", "c"): 2.5, ("c", "d"): 1, ("d", "c"): 1}
    assert types(hg, data) == {"colour": "2 categories"}
    (hg.folder / "unnamed.gz").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode()))
    if extension in ("graphml", "gexf"):
        assert weights(read_back(hg, "unnamed.gz", "--directed")) == weights(graph)


WRITERS = {
    "nx.graphml": nx.write_graphml,
    "nx.gexf": nx.write_gexf,
    "nx.gml": nx.write_gml,
    "nx.net": nx.write_pajek,
    "nx.edgelist": nx.write_edgelist,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("seed", range(4))
def test_networkx_graphs_come_back_as_they_were(hg, name, seed):
    rng = np.random.default_rng(seed)
    letters = list("abé7_" if name in ("nx.edgelist", "nx.net") else "abé7 <&\"'#[")
    graph = nx.gnm_random_graph(30, 70, seed=seed, directed=seed % 2 == 1)
    graph = nx.relabel_nodes(graph, {v: f"n{''.join(rng.choice(letters, 3))}{v}" for v in graph})
    for v, u in graph.edges:
        graph.edges[v, u]["weight"] = int(rng.integers(1, 40)) / 4
    WRITERS[name](graph, hg.folder / name)
    back = read_back(hg, name, *["--directed"] * graph.is_directed())
    assert weights(back) == weights(graph)
    assert name == "nx.edgelist" or list(back) == list(graph)


@pytest.mark.parametrize("extension", ["graphml", "gml", "net"])
def test_igraph_files_load_and_our_graphml_opens_in_igraph(hg, extension):
    graph = igraph.Graph.Famous("Zachary")
    graph.write(str(hg.folder / f"g.{extension}"))
    hg.run("communities", f"g.{extension}", "-o", "out.graphml")
    back = igraph.Graph.Read_GraphML(str(hg.folder / "out.graphml"))
    assert back.isomorphic(graph)
    assert 2 < len(set(back.vs["level1"])) < 10


@pytest.mark.parametrize("writer", ["nx.graphml", "nx.gexf"])
def test_a_label_attribute_is_the_label(hg, writer):
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, nx.get_node_attributes(graph, "club"), "label")
    WRITERS[writer](graph, hg.folder / writer)
    done = hg.run("inspect", writer)
    assert "34 nodes: 2 classes" in done.stdout
    assert "'club' alone gives the label away" in done.stderr


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["general", "symmetric", "dense", "wide"])
def test_scipy_matrices_come_back_as_they_were(hg, form, seed):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(1, 9, (12, 17 if form == "wide" else 12))
    matrix *= rng.random(matrix.shape) < 0.2
    if form in ("symmetric", "dense"):
        matrix += matrix.T
    scipy.io.mmwrite(hg.folder / "m.mtx", matrix if form == "dense" else sp.coo_array(matrix))
    sp.save_npz(hg.folder / "m.npz", sp.csr_array(matrix))
    suffix = "@target" if form == "wide" else ""
    for name, first in (("m.mtx", 1), ("m.npz", 0)):
        graph = read_back(hg, name, "--directed")
        assert len(graph) == (29 if form == "wide" else 12)
        entries = {(f"{v + first}", f"{u + first}{suffix}"): matrix[v, u] for v, u in np.argwhere(matrix)}
        assert weights(graph) == {pair: weight for pair, weight in entries.items() if pair[0] != pair[1]}


@pytest.mark.parametrize(
    ("name", "text"), [("m.net", samples.PAJEK_MATRIX), ("m.mtx", samples.MATRIX_MARKET_ARRAY)]
)
def test_a_rectangular_matrix_has_two_sides(hg, name, text):
    summary = hg.json("inspect", hg.write(name, text))
    assert (summary["data"]["nodes"], summary["data"]["edges"], summary["sides"]) == (5, 3, 2)


@pytest.mark.parametrize("files", [samples.LINQS, samples.LINQS_TABBED])
def test_linqs(hg, files):
    for name, text in files.items():
        hg.write(f"set/{name}", text)
    assert weights(read_back(hg, "set", "--directed")) == {("p2", "p1"): 1, ("p4", "p2"): 1}
    summary = hg.json("inspect", "set")
    assert (summary["data"]["features"], summary["labels"]["labelled"]) == (2, 3)


def test_a_node_table_replaces_the_attributes_and_keeps_the_nodes(hg):
    nodes = hg.write("n.csv", "id,size\nc,1\nd,2\n")
    summary = hg.json("inspect", hg.write("g.gml", samples.GML), "--nodes", nodes)
    assert summary["data"] == {"nodes": 4, "edges": 2, "features": 1, "graphs": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("% bip unweighted\n1 1\n1 2\n2 1\n", (4, 3)),
        (":START_ID(Person),:END_ID(Film),:TYPE\n1,1,SAW\n1,2,SAW\n2,1,SAW\n", (4, 3)),
        ("Source,Target,Type,Id,Label,Weight\n1,2,Directed,0,,1.0\n2,3,Directed,1,,2.0\n", (3, 2)),
        (",a,b,c\na,0,1,0\nb,1,0,0\nc,0,0,0\n", (3, 1)),
    ],
)
def test_exports_of_other_tools(hg, text, expected):
    data = hg.json("inspect", hg.write("edges.txt", text))["data"]
    assert (data["nodes"], data["edges"]) == expected


def test_results_as_graphml(hg):
    edges = [(f"</b>{v}&", f"</b>{(v + 1) % 20}&") for v in range(20)]
    hg.run("train", "links", hg.graph("g", edges), "-o", "m.hg", "--no-baselines")
    offers = hg.rows("predict", "m.hg", "g", "--top-overall", 3)
    hg.run("predict", "m.hg", "g", "--top-overall", 3, "-o", "out.graphml")
    graph = nx.read_graphml(hg.folder / "out.graphml")
    assert graph.number_of_edges() == 23
    for offer in offers:
        assert graph.edges[offer["source"], offer["target"]] == {
            "predicted": True,
            "score": float(offer["score"]),
        }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.graphml", samples.GRAPHML[:600], "cut off"),
        ("g.graphml", "<graphml><graph><edge source='a'/></graph></graphml>", "no target"),
        ("g.graphml", "<graphml><graph><hyperedge/></graph></graphml>", "hyperedges"),
        ("g.xml", "<html/>", "not GraphML or GEXF"),
        ("g.gml", samples.GML[:-4], "cut off"),
        ("g.net", "*Vertices 2\n*Edges\n1 3\n", "line 3: there is no vertex 3"),
        ("g.mtx", samples.MATRIX_MARKET[:-8], "declares 2 entries and holds 1"),
        ("g.mtx", samples.MATRIX_MARKET.replace("3 2", "5 2"), "line 6"),
        ("g.feather", "ARROW1", "pandas.read_feather"),
        ("g.xlsx", "PK", "pandas.read_excel"),
    ],
)
def test_bad_files_are_named(hg, name, text, message):
    error = hg.error("inspect", hg.write(name, text))
    assert name in error
    assert message in error


def refused_within_4_gb(hg, name):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    error = hg.run("inspect", name, "--threads", 2, status=2, preexec_fn=cap).stderr
    assert name in error
    assert "limit" in error


PAST_LIMITS = {
    "g.mtx": "%%MatrixMarket matrix coordinate pattern general\n1000000000000 1000000000000 1\n1 2\n",
    "g.net": "*Vertices 2000000000\n",
    "g.gml": "graph [ " + "a [ " * 100_000,
    "g.graphml": "<graphml>" + "<graph><node id='a'>" * 100_000 + "</node></graph>" * 100_000 + "</graphml>",
    "g.gexf": "<gexf><graph>"
    + "<nodes><node id='a'>" * 100_000
    + "</node></nodes>" * 100_000
    + "</graph></gexf>",
    "attributes.gml": "graph [" + "".join(f" node [ id {v} a{v} 1 ]" for v in range(50_000)) + "]",
    "g.csv": "source,target" + "".join(f",x{v}" for v in range(200_000)),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_input_past_a_limit_is_refused(hg, name):
    hg.write(name, PAST_LIMITS[name])
    refused_within_4_gb(hg, name)


def test_archives_that_unpack_without_end_are_refused(hg):
    (hg.folder / "edges.csv.gz").write_bytes(gzip.compress(b"1,2\n" * (1 << 22)) * 1000)
    refused_within_4_gb(hg, "edges.csv.gz")
    entry = tarfile.TarInfo("edges.csv")
    entry.size = 1 << 32
    (hg.folder / "g.tar").write_bytes(entry.tobuf() + b"1,2\n" * 1024)
    refused_within_4_gb(hg, "g.tar")


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("USAir97.net", nx.read_pajek),
        ("air-routes-small-latest.graphml", nx.read_graphml),
        ("power.gml", lambda path: nx.read_gml(path, label="id")),
        ("power-US-Grid.mtx", lambda path: nx.from_scipy_sparse_array(scipy.io.mmread(path, spmatrix=False))),
        ("email.txt", nx.read_edgelist),
        ("foodweb-baydry.konect", lambda path: nx.read_weighted_edgelist(path, comments="%")),
    ],
)
def test_public_files_have_the_counts_that_other_tools_give(hg, public, name, reader):
    graph = nx.Graph(reader(public / "formats" / name))
    data = hg.json("inspect", public / "formats" / name)["data"]
    assert (data["nodes"], data["edges"]) == (len(graph), len(weights(graph)))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("triples.tsv", "a\tlikes\tb\nb\tlikes\tc\nc\tknows\ta\n"),
        ("indexed.tsv", "0\ta\tb\n1\tb\tc\n2\tc\ta\n"),
        ("noted.txt", "a b\nb c # a note\nc a\n"),
        ("timed.txt", "a b 1700000000\nb c 1700000500\nc a 1700009000\n"),
        ("dictionaries.txt", "# a note\na b {}\nb c {'colour': 'dark red'}\nc a {}\n"),
        ("reordered.csv", ",a,b,c\nc,1,0,0\na,0,1,0\nb,0,0,1\n"),
        (
            "late.gml",
            "#\rgraph ["
            + "".join(f' edge [ source "{v}" target "{u}" ]' for v, u in ("ab", "bc", "ca"))
            + " directed 1 ]",
        ),
        ("related.net", "*Vertices 3\n1 a ic Red\n2 b ic Blue\n3 c ic Red\n*Arcs\n1: 1 2\n1: 2 3\n2: 3 1\n"),
        (
            "twice.graphml",
            "<graphml><graph><node id='a'/><node id='a'/>"
            + "".join(f"<edge source='{v}' target='{u}'/>" for v, u in ("ab", "bc", "ca"))
            + "</graph></graphml>",
        ),
    ],
)
def test_forms_of_one_triangle(hg, name, text):
    graph = read_back(hg, hg.write(name, text), "--directed")
    assert weights(graph) == {("a", "b"): 1, ("b", "c"): 1, ("c", "a"): 1}
    assert types(hg, name) == {}


@pytest.mark.parametrize("header", ["", ",".join(map(str, range(34)))])
def test_a_square_of_numbers_is_an_adjacency_matrix(hg, header):
    graph = nx.karate_club_graph()
    np.savetxt(hg.folder / "a.csv", nx.to_numpy_array(graph), delimiter=",", header=header, comments="")
    assert weights(read_back(hg, "a.csv")) == weights(graph)


def test_lists_codes_and_labels_that_equal_ids(hg):
    graph = nx.path_graph(8)
    for v in graph:
        graph.nodes[v].update(tags=["a", "b"][: 1 + v % 2], zip=f"1000{v % 2}")
    nx.write_gml(graph, hg.folder / "g.gml")
    assert "several each, out of 2" in hg.run("inspect", "g.gml", "--label", "tags").stdout
    for v in graph:
        graph.nodes[v].update(label=v % 2, tags="")
    nx.write_gexf(graph, hg.folder / "g.gexf")
    assert hg.json("inspect", "g.gexf")["labels"]["labelled"] == 8
    assert types(hg, "g.gexf") == {"zip": "2 categories"}
