import gzip
import io
import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
import scipy.sparse as sp
from graphs import QUICK, blocks, numbers, one_label_each, two_cliques


def test_ids_are_text_and_come_back_unchanged(hg):
    ids = ["alice", "007", "7", "Zoë", "9000000000"]
    hg.write("e.csv", [("source", "target"), *pairwise(ids)])
    assert [row["id"] for row in hg.rows("communities", "e.csv")] == sorted(ids)


def test_rows_follow_the_node_table_then_sorted_numbers(hg):
    hg.graph("g", [(10, 9), (9, 3), (3, 1)], id=[3, 50, 1], label=["a", "", "b"])
    assert "lacks 2 nodes" in hg.run("train", "nodes", "g", "-o", "m.hg").stderr
    rows = hg.rows("embed", "m.hg", "g")
    assert [row["id"] for row in rows] == ["3", "50", "1", "9", "10"]
    assert np.isfinite(numbers(rows)).all()


def test_a_graph_without_edges_works(hg):
    hg.graph("g", [], label=["a", "b", "", ""], x=[-1, 1, -1.1, 1.1])
    assert hg.labels("g") == ["a", "b", "a", "b"]


def test_repeats_reverses_and_self_loops_merge(hg):
    summary = hg.json("inspect", hg.graph("g", ["ab", "ba", "ab", "aa"]))
    assert (summary["data"]["nodes"], summary["data"]["edges"]) == (2, 1)
    assert summary["merged"] == {"repeats": 2, "self_loops": 1, "too_light": 0}


@pytest.mark.parametrize("weight", ["NaN", "heavy", "", "1e99"])
def test_a_bad_weight_is_named(hg, weight):
    hg.write("e.csv", f"source,target,weight\na,b,1\nb,c,{weight}\n")
    assert "e.csv, line 3, column 'weight'" in hg.error("inspect", "e.csv")


def test_the_unit_of_the_weights_changes_nothing(hg):
    vectors = []
    for unit in (1, 1024):
        hg.graph("g", [], label=one_label_each())
        hg.write(
            "g/edges.csv", [("source", "target", "weight"), *[(a, b, unit * a) for a, b in two_cliques()]]
        )
        hg.run("train", "nodes", "g", "-o", "m.hg", *QUICK)
        vectors.append(numbers(hg.rows("embed", "m.hg", "g")))
    assert np.isfinite(vectors[0]).all()
    assert np.array_equal(*vectors)


def test_overlapping_numbers_of_two_kinds_ask_for_sides(hg):
    hg.write("e.csv", "user_id,item_id\n1,1\n1,2\n2,1\n")
    assert "--sides" in hg.error("inspect", "e.csv")
    assert hg.json("inspect", "e.csv", "--sides", 2)["data"]["edges"] == 3
    rows = hg.rows("communities", "e.csv", "--sides", 2)
    assert [row["id"] + row["side"][0] for row in rows] == ["1s", "1t", "2s", "2t"]


@pytest.mark.parametrize("header", ["head|relation|tail", "# head|relation|tail", "user_1|kind|user_2"])
def test_a_relation_never_becomes_a_node(hg, header):
    hg.write("e.txt", f"{header}\na|knows|b\nb|likes|c\n")
    assert [row["id"] for row in hg.rows("communities", "e.txt")] == ["a", "b", "c"]


def test_an_unclear_first_row_is_asked_about(hg):
    hg.write("e.csv", "mentor,pupil\nann,bo\nbo,cy\n")
    assert "--header" in hg.error("inspect", "e.csv")
    assert hg.json("inspect", "e.csv", "--header", "yes")["data"]["nodes"] == 3
    assert hg.json("inspect", "e.csv", "--header", "no")["data"]["nodes"] == 5


def test_tables_that_barely_join_show_ids_from_both(hg):
    hg.graph("g", [("9606.ENSP1", "9606.ENSP2")], id=["TP53", "EGFR"], label="ab")
    message = hg.error("inspect", "g")
    assert "'TP53'" in message
    assert "'9606.ENSP1'" in message


def test_a_repeated_id_names_both_lines(hg):
    assert "lines 2 and 4" in hg.error("inspect", hg.graph("g", ["ab"], id="aba", label="xyz"))


def test_columns_are_typed_and_names_left_out(hg):
    hg.graph(
        "g", [(0, 1)], age=[30, "", "n/a", 41], country=["FR", "fr ", "", "DE"], name=["Al", "Bo", "Cy", "Di"]
    )
    done = hg.run("inspect", "g", "--json")
    columns = {
        column["name"]: column.get("type", column["role"]) for column in json.loads(done.stdout)["columns"]
    }
    assert (columns["age"], columns["country"], columns["name"]) == (
        "number, gaps marked",
        "2 categories",
        "left out",
    )
    assert "'name' is left out" in done.stderr


def test_a_stray_word_among_numbers_is_an_error(hg):
    hg.graph("g", [(0, 1)], age=[30, 31, "thirty", 41])
    assert "line 4, column 'age': 'thirty'" in hg.error("inspect", "g")
    assert hg.json("inspect", "g", "--categories", "age")["data"]["features"] == 5


def test_archives_compression_encodings_and_standard_input(hg):
    edges, block, x = blocks()
    hg.graph("g", edges, label=block, x=x)
    expected = hg.run("communities", "g").stdout
    for kind in ("zip", "gztar", "xztar"):
        assert (
            hg.run("communities", shutil.make_archive(hg.folder / "all", kind, hg.folder, "g")).stdout
            == expected
        )
    text = (hg.folder / "g/edges.csv").read_text()
    (hg.folder / "e.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    assert "--encoding" in hg.error("communities", "e.gz")
    assert hg.run("communities", "e.gz", "--encoding", "utf-16").stdout == expected
    assert hg.run("communities", "-", input=text).stdout == expected
    (hg.folder / "cut.gz").write_bytes(gzip.compress(text.encode())[:-30])
    assert "cut off" in hg.error("inspect", "cut.gz")


def test_quotes_over_many_lines_survive_in_a_text_that_is_given_back_as_it_is_read(hg):
    rows = [(v, v + 1, "x" * 1000) for v in range(36_000)]
    rows[18_000] = 18_000, 18_001, "a,b,c\n" * 400_000
    hg.write("edges.csv", [("source", "target", "note"), *rows])
    summary = hg.json("inspect", "edges.csv", "--threads", 1)
    assert (summary["data"]["nodes"], summary["data"]["edges"], summary["components"]) == (36_001, 36_000, 1)


def test_every_layout_of_a_feature_matrix_gives_the_same_model(hg):
    hg.graph("g", two_cliques(), label=one_label_each())
    matrix = np.random.default_rng(0).integers(4, size=(10, 40)) // 3
    for i, dtype in enumerate(["f2", ">f8", "?", "u1", "i8"]):
        np.save(hg.folder / f"x{i}.npy", matrix.astype(dtype, order="CF"[i % 2]))
    np.savez_compressed(hg.folder / "x-dense.npz", anything=matrix)
    for layout in ("csr", "csc", "coo"):
        sp.save_npz(hg.folder / f"x-{layout}.npz", sp.coo_matrix(matrix).asformat(layout))
    models = set()
    for features in sorted(hg.folder.glob("x*")):
        hg.run("train", "nodes", "g", "--features", features, "-o", "m.hg", *QUICK)
        models.add((hg.folder / "m.hg").read_bytes())
    assert len(models) == 1


def wide_graph(hg, dtype):
    """Writes g, and gives a matrix for it that is just large enough to be mapped."""
    nodes = 4000
    hg.graph("g", pairwise(range(nodes)), id=range(nodes)[::-1], label=["a", "b"] * (nodes // 2))
    shape = nodes, 4000 // np.dtype(dtype).itemsize
    return (3 * np.random.default_rng(0).standard_normal(shape)).astype(dtype)


@pytest.mark.parametrize("dtype", ["f4", "f8", "f2", "i2"])
def test_a_mapped_matrix_gives_the_same_bytes_as_one_that_is_read(hg, dtype):
    matrix = wide_graph(hg, dtype)
    np.save(hg.folder / "g/features.npy", matrix)
    np.savez(hg.folder / "packed.npz", matrix)
    np.save(hg.folder / "by-column.npy", np.asfortranarray(matrix))
    results = set()
    for features in ([], ["--features", "packed.npz"], ["--features", "by-column.npy"]):
        hg.run("train", "nodes", "g", *features, "-o", "m.hg", "--epochs", 1, "--layers", 0, "--no-baselines")
        results.add(((hg.folder / "m.hg").read_bytes(), hg.run("predict", "m.hg", "g", *features).stdout))
    assert len(results) == 1


def test_a_mapped_matrix_is_checked_and_guarded(hg):
    matrix = wide_graph(hg, "f8")
    np.save(hg.folder / "x.npy", matrix)
    assert "x.npy" in hg.error("communities", "g", "--features", "x.npy", "-o", "x.npy")
    matrix[3999, 7] = 1e300
    np.save(hg.folder / "x.npy", matrix)
    assert "x.npy, row 3999, column 7 (from 0): the value is 1e+300" in hg.error(
        "inspect", "g", "--features", "x.npy"
    )
    with (hg.folder / "x.npy").open("r+b") as file:
        file.truncate(16_000_100)
    assert "cut off" in hg.error("inspect", "g", "--features", "x.npy")


def test_bad_feature_matrices_are_refused(hg):
    hg.graph("g", two_cliques(), label=one_label_each())
    np.save(hg.folder / "short.npy", np.ones((7, 2)))
    assert "has 7 rows, but g/nodes.csv has 10" in hg.error("inspect", "g", "--features", "short.npy")
    np.save(hg.folder / "nan.npy", np.where(np.eye(10, 2, -3), np.nan, 0))
    assert "row 3, column 0" in hg.error("inspect", "g", "--features", "nan.npy")
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (10**12, 4)}
    )
    (hg.folder / "huge.npy").write_bytes(header.getvalue())
    assert "claims the shape" in hg.error("inspect", "g", "--features", "huge.npy")


@pytest.mark.parametrize("first", [0, 1])
def test_without_a_node_table_row_i_belongs_to_id_i(hg, first):
    hg.graph("g", [(first, first + 3), (first + 3, first + 1), (first + 1, first + 2)])
    hg.write("labels.csv", f"id,label\n{first},low\n{first + 2},high\n")
    np.save(hg.folder / "g/features.npy", [-1.0, -1.0, 1.0, 1.0])
    assert hg.labels("g", "--labels", "labels.csv", "--layers", 0) == ["low", "low", "high", "high"]


@pytest.mark.parametrize("columns", [3, 50])
def test_all_zero_features_give_finite_results(hg, columns):
    hg.graph("g", two_cliques(), label=one_label_each())
    np.save(hg.folder / "g/features.npy", np.zeros((10, columns)))
    for preset in ("paper", "auto"):
        hg.run("train", "nodes", "g", "-o", "m.hg", "--preset", preset)
        assert np.isfinite(numbers(hg.rows("embed", "m.hg", "g"))).all()


@pytest.mark.parametrize(
    "header",
    [
        "winner,loser,score1,score2",
        "employee,manager,start,end",
        "id,person,friend,x",
        ",a,b,x",
        "x,y,src,dst",
    ],
)
def test_the_endpoints_are_not_confused_with_other_columns(hg, header):
    first = {"id": 1, "": 1, "x": 2}.get(header.split(",")[0], 0)
    rows = [[*[7] * first, *edge, *[7] * (2 - first)] for edge in ("pq", "qr")]
    hg.write("e.csv", [header.split(","), *rows])
    assert [row["id"] for row in hg.rows("communities", "e.csv")] == ["p", "q", "r"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source;target;weight\na;b;900\nb;c;1.200\n", "thousands mark"),
    ],
)
def test_ambiguous_edge_tables_name_the_cause(hg, text, message):
    hg.write("e.csv", text)
    assert message in hg.error("inspect", "e.csv")


def test_rows_are_not_lost_as_titles_or_comments_without_a_word(hg):
    hg.write("words.csv", "cat,dog\ndog,fish\nleft,right\nright,cat\n")
    assert hg.json("inspect", "words.csv")["data"]["edges"] == 4
    hg.write("marked.csv", "source,target\n1,2\n#1,#2\n")
    assert "line 3, and any like it: passed over" in hg.run("inspect", "marked.csv").stderr
    hg.write("signed.txt", "1 2 -1\n2 3 1\n")
    assert not hg.json("inspect", "signed.txt", "--weight", "none")["weighted"]


def test_a_node_tables_header_is_told_from_its_first_node(hg):
    hg.graph("g", ["ab", "bc"])
    hg.write("years.csv", "employee,2019,2020\na,5,6\nb,7,8\nc,9,1\n")
    assert hg.json("inspect", "g", "--nodes", "years.csv")["data"]["nodes"] == 3
    hg.write("bare.csv", "zed,red\na,red\nb,blue\n")
    assert hg.json("inspect", "g", "--nodes", "bare.csv")["labels"]["labelled"] == 3


def test_a_label_never_stays_among_the_features(hg):
    hg.graph("g", ["ab"], id="ab", team="xy", age=[1, 2], size=[3, 4])
    hg.write("labels.csv", "id,team\na,x\nb,y\n")
    assert hg.json("inspect", "g", "--labels", "labels.csv")["data"]["features"] == 2
    assert hg.json("inspect", "g", "--ignore", "team", "--ignore", "age")["data"]["features"] == 1
