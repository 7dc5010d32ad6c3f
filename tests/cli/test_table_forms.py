"""Headers, delimiters, matrices and adjacency lists."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp


def get_counts(hg, *arguments):
    summary = hg.json("inspect", *arguments)
    return summary["data"]["nodes"], summary["data"]["edges"], summary["sides"]


def get_ids(hg, *arguments):
    return {row["id"] for row in hg.rows("communities", *arguments)}


@pytest.mark.parametrize("options", [[], ["--header", "yes"]])
@pytest.mark.parametrize(
    ("header", "row_format"),
    [
        ("#node1\tnode2\tfusion\thomology", "{}\t{}\t0\t0"),
        ("#ID(s) interactor A\tID(s) interactor B\tMethod", "{}\t{}\t-"),
        ("# Exported today\n# bait,prey", "{},{}"),
        ("#protein1 protein2 score", "{} {} 900"),
        ("# Nodes: 4 Edges: 3\n# FromNodeId ToNodeId", "{}\t{}"),
        ("%bait|prey\n%---", "{}|{}"),
        ("# A note, with a comma\nsource,target", "{},{}"),
    ],
)
def test_a_header_may_start_with_a_comment_prefix(hg, header, row_format, options):
    hg.write("e.txt", "\n".join([header, *(row_format.format(*edge) for edge in pairwise("pqrs"))]))
    assert get_counts(hg, "e.txt", *options) == (4, 3, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#a,#b\n#b,c\nc,#a\n", {"#a", "#b", "c"}),
        ("#a,b\nb,c\nc,d\n", {"#a", "b", "c", "d"}),
        ("# A note, with a comma\na,b\nb,c\nc,a\n", {"a", "b", "c"}),
    ],
)
def test_hashtags_and_comments_are_not_headers(hg, text, expected):
    assert get_ids(hg, hg.write("e.csv", text)) == expected


def test_a_node_table_header_may_start_with_a_hash(hg):
    hg.write("n.tsv", "#protein\tcompartment\tmass\na\tnucleus\t1\nb\tnucleus\t2\nc\tmembrane\t4\n")
    summary = hg.json("inspect", hg.graph("g", ["ab", "bc"]), "--nodes", "n.tsv", "--label", "compartment")
    assert (summary["data"]["nodes"], summary["labels"]["labelled"]) == (3, 3)


@pytest.mark.parametrize("header", [[], [("source", "target")]])
@pytest.mark.parametrize(
    ("name", "delimiter", "id_format"),
    [
        *(
            ("e.tsv", "\t", id_format)
            for id_format in ("n,{}", "n;{};x", "n|from|to|{}", "n {} x", "{0},{0};{0}|{0}")
        ),
        ("e.txt", "\t", "from,{},to"),
        ("e.csv", ",", "sp|{}|x"),
        ("e.csv", ",", "n;{}"),
        ("e.csv", ";", "Smith, {}"),
        ("e.txt", "|", "n,{}"),
    ],
)
def test_ids_may_contain_other_delimiters(hg, name, delimiter, id_format, header):
    ids = [id_format.format(v) for v in "abcd"]
    hg.write(name, "".join(delimiter.join(row) + "\n" for row in [*header, *pairwise([*ids, ids[0]])]))
    assert get_ids(hg, name) == set(ids)


def make_incidence(shape, is_weighted):
    rng = np.random.default_rng(0)
    return (rng.random(shape) < 0.4) * (rng.integers(1, 6, shape) if is_weighted else 1)


def make_frame(matrix):
    names = ["".join(chr(97 + int(digit)) for digit in str(index)) for index in range(max(matrix.shape))]
    return pd.DataFrame(matrix, [f"r{name}" for name in names[: len(matrix)]], names[: matrix.shape[1]])


MATRIX_WRITERS = {
    "names": lambda matrix, path: make_frame(matrix).to_csv(path),
    "named_index": lambda matrix, path: make_frame(matrix).to_csv(path, index_label="person"),
    "blank_zeros": lambda matrix, path: make_frame(matrix).replace(0, np.nan).to_csv(path),
    "booleans": lambda matrix, path: make_frame(matrix > 0).to_csv(path),
    "r_style": lambda matrix, path: make_frame(matrix).to_csv(path, sep="\t", index_label=False),
    "row_names": lambda matrix, path: make_frame(matrix).to_csv(path, header=False),
    "column_names": lambda matrix, path: make_frame(matrix).to_csv(path, index=False),
    "numbers": lambda matrix, path: pd.DataFrame(matrix).to_csv(path),
    "numbered_index": lambda matrix, path: pd.DataFrame(matrix).to_csv(path, index_label="user"),
    "column_numbers": lambda matrix, path: pd.DataFrame(matrix).to_csv(path, index=False),
    "no_names": lambda matrix, path: np.savetxt(path, matrix),
    "dense.npy": lambda matrix, path: np.save(path, matrix),
}


@pytest.mark.parametrize("name", MATRIX_WRITERS)
@pytest.mark.parametrize(("shape", "is_weighted"), [((4, 6), False), ((7, 6), False), ((30, 8), True)])
def test_a_rectangular_matrix_is_bipartite(hg, name, shape, is_weighted):
    matrix = make_incidence(shape, is_weighted)
    MATRIX_WRITERS[name](matrix, hg.folder / name)
    assert get_counts(hg, name) == (sum(shape), np.count_nonzero(matrix), 2)


@pytest.mark.parametrize("name", ["numbers", "no_names", "dense.npy", "m.mtx", "m.npz"])
def test_a_square_matrix_is_bipartite_with_sides_2(hg, name):
    matrix = make_incidence((6, 6), False)
    matrix |= matrix.T
    writers = MATRIX_WRITERS | {
        "m.mtx": lambda matrix, path: scipy.io.mmwrite(path, matrix),
        "m.npz": lambda matrix, path: sp.save_npz(path, sp.csr_array(matrix)),
    }
    writers[name](matrix, hg.folder / name)
    assert get_counts(hg, name, "--sides", 2) == (12, matrix.sum(), 2)
    assert get_counts(hg, name) == (6, np.triu(matrix, 1).sum(), 1)


@pytest.mark.parametrize(
    ("row", "expected"),
    [("d,1,#DIV/0!,0,1", "line 5, column 'weight'"), ("Total,2,2,1,2", "looks like totals")],
)
def test_a_matrix_with_an_invalid_row_is_an_error(hg, row, expected):
    assert expected in hg.error(
        "inspect", hg.write("m.csv", f",w,x,y,z\na,1,0,1,0\nb,0,1,0,1\nc,1,1,0,1\n{row}\n")
    )


@pytest.mark.parametrize("header", ["", "a,b,x,y,z\n"])
def test_an_edge_table_with_sparse_attributes_is_not_a_matrix(hg, header):
    hg.write("e.csv", header + "".join(f"{v},{(v + 1) % 20},{v % 2},0,{v % 3}\n" for v in range(20)))
    assert get_counts(hg, "e.csv", "--sides", 1) == (20, 20, 1)


def make_graph():
    graph = nx.gnm_random_graph(20, 45, seed=1)
    graph.add_node(20)
    nx.set_edge_attributes(graph, {edge: 1 + sum(edge) / 4 for edge in graph.edges}, "weight")
    return graph


@pytest.mark.parametrize("name", ["g.adjlist", "g.txt"])
@pytest.mark.parametrize("writer", [nx.write_adjlist, nx.write_multiline_adjlist])
def test_networkx_adjacency_lists(hg, writer, name):
    writer(make_graph(), hg.folder / name)
    assert get_counts(hg, name) == (21, 45, 1)
    assert hg.json("inspect", name)["weighted"] == (writer is nx.write_multiline_adjlist)


@pytest.mark.parametrize(
    ("after_source", "delimiter"),
    [(" ", " "), ("\t", "\t"), (",", ","), ("\t", " "), (": ", " "), (": ", ", ")],
)
@pytest.mark.parametrize("graph", [make_graph(), nx.circulant_graph(12, [1, 2])], ids=["ragged", "regular"])
def test_adjacency_lists_are_recognized_by_their_rows(hg, graph, after_source, delimiter):
    hg.write("g.txt", "".join(f"{v}{after_source}{delimiter.join(map(str, graph[v]))}\n" for v in graph))
    assert get_counts(hg, "g.txt") == (len(graph), graph.number_of_edges(), 1)


@pytest.mark.parametrize(
    "text", ["1 2\n2 3 1\n3 4\n4 1 2\n", "1 2\n2 3\n3 4\n4\n", "1 2\n2 3 3 4\n4 1\n3 1\n"]
)
def test_a_malformed_edge_table_is_not_an_adjacency_list(hg, text):
    assert ".adjlist" in hg.error("inspect", hg.write("e.txt", text))
    assert get_counts(hg, hg.write("e.adjlist", text))[0] == 4


@pytest.mark.parametrize("rows", ["1 2 3\n2 3 4\n3 5\n4 5 1\n5\n", "a b c\nb c d\nc e\nd e a\ne\n"])
@pytest.mark.parametrize("title", ["", "node neighbors\n", "Friends in March\n\n"])
def test_a_title_above_an_adjacency_list_is_skipped(hg, title, rows):
    assert get_counts(hg, hg.write("g.adjlist", title + rows)) == (5, 7, 1)


@pytest.mark.parametrize("text", ["a pp b c\nb pd c\nlone\n", "a 1\tpp\tb\tc\nb\tpd\tc\nlone node\n"])
def test_sif(hg, text):
    assert get_counts(hg, hg.write("g.sif", text)) == (4, 3, 1)
    assert "line 1" in hg.error("inspect", hg.write("bad.sif", "a pp\n"))


def make_edge_frame(names, row_count=100):
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.integers(1, 60, row_count) for name in names})


def count_pairs(frame):
    return len({frozenset(pair) for pair in frame.to_numpy()[:, :2] if pair[0] != pair[1]})


@pytest.mark.parametrize("index_label", ["", "id", "edge_id"])
def test_a_table_with_row_ids_and_blank_cells_is_not_an_adjacency_list(hg, index_label):
    frame = make_edge_frame(["node1", "node2", "amount", "fee"])
    frame["fee"] = frame["fee"].astype("Int64").where(frame["fee"] > 30)
    frame.to_csv(hg.folder / "e.csv", index_label=index_label)
    assert get_counts(hg, "e.csv")[1] == count_pairs(frame)
    assert "adjacency list" not in hg.run("inspect", "e.csv").stderr


def test_an_adjacency_list_may_be_padded_with_blank_cells(hg):
    graph = make_graph()
    rows = [[v, *graph[v], *[""] * 12][:12] for v in graph]
    hg.write("g.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))
    assert get_counts(hg, "g.csv") == (21, 45, 1)


@pytest.mark.parametrize("names", [["node1", "node2", "count"], ["lender", "borrower", "count"], ["a", "b"]])
def test_an_edge_table_with_a_text_index_is_not_a_matrix(hg, names):
    frame = make_edge_frame(names).rename(index="e{}".format)
    frame.to_csv(hg.folder / "e.csv")
    assert get_counts(hg, "e.csv", "--sides", 1)[1] == count_pairs(frame)


@pytest.mark.parametrize("header", ["id,smoker,married,owner,retired", "name,smoker,married,owner,label"])
def test_a_node_table_with_binary_features_is_not_a_matrix(hg, header):
    make_frame(make_incidence((40, 4), False)).to_csv(hg.folder / "n.csv", header=False)
    hg.write("n.csv", f"{header}\n{(hg.folder / 'n.csv').read_text()}")
    assert "--source" in hg.error("inspect", "n.csv")


def test_a_matrix_has_a_warning_unless_its_rows_and_columns_have_the_same_names(hg):
    frame = make_frame(make_incidence((6, 6), False))
    frame.to_csv(hg.folder / "m.csv")
    assert "6 x 6 entries are read as an incidence matrix" in hg.run("inspect", "m.csv").stderr
    frame.set_axis(frame.columns).to_csv(hg.folder / "m.csv")
    assert "matrix" not in hg.run("inspect", "m.csv").stderr


@pytest.mark.parametrize(
    ("row_format", "column_format", "diagonal"),
    [("Mme {}", "Mme.{}", 1), ("10{}", "X10{}", 1), ("{}", "V{}", 1), ("person {}", "V{}", 0)],
)
def test_columns_that_r_renamed_are_matched_by_position(hg, row_format, column_format, diagonal):
    matrix = nx.to_numpy_array(nx.cycle_graph(6), dtype=int) + diagonal * np.eye(6, dtype=int)
    rows, columns = ([name.format(v) for v in range(1, 7)] for name in (row_format, column_format))
    pd.DataFrame(matrix, rows, columns).to_csv(hg.folder / "m.csv")
    assert get_counts(hg, "m.csv") == (6, 6, 1)
    assert get_ids(hg, "m.csv") == set(rows)
    assert "by position" in hg.run("inspect", "m.csv").stderr
