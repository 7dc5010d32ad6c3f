"""Rows that are not edges, and ids that are missing or have several spellings."""

from itertools import pairwise

import numpy as np
import pytest

RING = [(v, (v + 1) % 20) for v in range(20)]
CHORDS = [(v, v + 7) for v in range(20)]


def get_counts(hg, *arguments):
    summary = hg.json("inspect", *arguments)
    return summary["data"]["nodes"], summary["data"]["edges"], summary["sides"]


def get_ids(hg, *arguments):
    return [row["id"] for row in hg.rows("communities", *arguments)]


@pytest.mark.parametrize("marker", ["NULL", "null", "nan", "NaN", "\\N", "#N/A", "<NA>", "NA", "None", "-"])
def test_a_missing_endpoint_is_not_a_node(hg, marker):
    hg.write("e.csv", [("user_id", "item_id"), ("u1", "d1"), ("u2", "d1"), ("u3", marker), (marker, "d2")])
    assert get_counts(hg, "e.csv") == (5, 2, 2)
    assert f"skipped 2 rows with a missing endpoint, such as '{marker}'" in hg.run("inspect", "e.csv").stderr


def test_ids_that_resemble_missing_values_stay(hg):
    ids = ["NA", "FR", "None", "Nan", *(f"Name{letter}" for letter in "abcdefghijk")]
    hg.write("e.csv", [("source", "target"), *pairwise(ids)])
    assert get_ids(hg, "e.csv") == sorted(ids)


@pytest.mark.parametrize("name", ["NA", "Na", "None"])
def test_a_listed_id_that_resembles_a_missing_value_is_a_node(hg, name):
    ids = [name, "M1", "M2", "PB1"]
    assert get_counts(hg, hg.graph("g", pairwise(ids), id=ids, mass=[1, 2, 3, 4]))[:2] == (4, 3)


def test_markers_are_case_sensitive(hg):
    assert get_ids(hg, hg.graph("g", pairwise(["Na", "H2O", "NA", "O2"]))) == ["H2O", "Na", "O2"]


def test_null_is_an_id_only_if_the_node_table_lists_it(hg):
    words = ["null", *(f"word{letter}" for letter in "abcdefghijk")]
    assert get_ids(hg, hg.graph("g", pairwise(words))) == words[1:]
    assert get_ids(hg, hg.graph("g", pairwise([*words, "NULL"]), id=words)) == words


def test_a_blank_endpoint_in_a_minority_of_rows_is_missing(hg):
    hg.write("e.csv", "id,parent_id,depth\n1,,0\n2,1,1\n3,1,1\n4,2,2\n")
    assert get_counts(hg, "e.csv")[:2] == (4, 3)
    assert "skipped 1 row with a missing endpoint" in hg.run("inspect", "e.csv").stderr


@pytest.mark.parametrize("rows", ["a,b,1\nb,,1\nc,,1\n", "a,b,1\n,,1\nb,c,1\n"])
def test_other_blank_endpoints_are_an_error(hg, rows):
    hg.write("e.csv", "source,target,weight\n" + rows)
    assert "the id is blank" in hg.error("inspect", "e.csv")


def test_a_node_row_with_a_missing_id_keeps_the_matrix_aligned(hg):
    hg.graph("g", [(1, 2), (2, 3), (3, 4)], id=[1, "NULL", 2, 3, "NA", 4], label=["a", "b", "", "", "a", "b"])
    np.save(hg.folder / "g/features.npy", [-1.0, 1.0, -1.0, 1.0, -1.0, 1.0])
    assert hg.labels("g", "--layers", 0) == ["a", "a", "b", "b"]


def test_a_missing_endpoint_leaves_the_other_in_its_graph(hg):
    rows = [("g", 0, 1), ("g", "NULL", 2), ("h", 0, 1), ("h", 2, "NULL")]
    hg.write("e.csv", [("graph", "source", "target"), *rows])
    assert sorted(row["graph"] + row["id"] for row in hg.rows("communities", "e.csv")) == [
        graph + node for graph in "gh" for node in "012"
    ]


@pytest.mark.parametrize(
    "spelling", ["100000.0", "100000.00", "1e+05", "1.0E5", "1.000000000000000000e+05", "100,000"]
)
def test_one_integer_in_two_spellings_is_one_node(hg, spelling):
    hg.graph("g", [(1, 2), (2, 100000), (spelling, 3)])
    assert get_ids(hg, "g") == ["1", "2", "3", "100000"]
    hg.graph("h", [(1, 2), (2, 100000)], id=[1, 2, spelling], size=[4, 5, 6])
    hg.write("labels.csv", [("id", "label"), (spelling, "a"), ("1.0", "b")])
    assert get_ids(hg, "h", "--labels", "labels.csv") == ["1", "2", "100000"]


@pytest.mark.parametrize("spelling", ["1.23457E+11", "1.2E+11", "1.23457e+06", "1.2345678901234568e+17"])
def test_a_rounded_id_is_an_error(hg, spelling):
    assert f"line 3, column 'target': the id '{spelling}' is a rounded" in hg.error(
        "inspect", hg.graph("g", [(1, 2), (2, spelling)])
    )
    assert "is a rounded" in hg.error("inspect", hg.graph("h", [(1, 2)], id=[1, 2, spelling]))


@pytest.mark.parametrize("ids", [["007", "7", "7e1", "70", "12e345"], ["250", "250.0", "250.1", "250.10"]])
def test_codes_that_resemble_numbers_stay_distinct(hg, ids):
    assert sorted(get_ids(hg, hg.graph("g", pairwise(ids)))) == sorted(ids)


@pytest.mark.parametrize(
    ("name", "true", "false"),
    [
        ("label", 1, 0),
        ("label", "pos", "neg"),
        ("y", "1.0", "0.0"),
        ("exists", True, False),
        ("is_edge", "yes", "no"),
    ],
)
def test_rows_labelled_zero_are_non_edges(hg, name, true, false):
    hg.write(
        "e.csv", [("source", "target", name), *((*e, true) for e in RING), *((*e, false) for e in CHORDS)]
    )
    assert get_counts(hg, "e.csv") == (27, 20, 1)
    assert f"--ignore '{name}'" in hg.run("inspect", "e.csv").stderr
    assert get_counts(hg, "e.csv", "--ignore", name) == (27, 40, 1)


def test_a_class_of_edges_drops_no_rows(hg):
    def write_payments(name, positive_count):
        rows = [(*edge, 9.5, int(row < positive_count)) for row, edge in enumerate(RING + CHORDS)]
        hg.write("e.csv", [("source", "target", "amount", name), *rows])
        return "e.csv"

    assert get_counts(hg, write_payments("is_fraud", 20))[1] == 40
    assert get_counts(hg, write_payments("label", 2))[1] == 40
    assert "--ignore 'label'" in hg.error("inspect", write_payments("label", 20))
    assert get_counts(hg, "e.csv", "--weight", "label", "--min-weight", 1)[1] == 20
    hg.write("classes.csv", [("source", "target", "label"), *((a, b, a % 3) for a, b in RING)])
    assert get_counts(hg, "classes.csv")[1] == 20


def test_an_attribute_of_the_rows_labelled_zero_makes_them_ambiguous(hg):
    def write_pairs(name, true_value, false_value):
        rows = [*((*edge, true_value, 1) for edge in RING), *((*edge, false_value, 0) for edge in CHORDS)]
        hg.write("e.csv", [("src", "dst", name, "label"), *rows])
        return "e.csv"

    assert "--ignore 'label'" in hg.error("inspect", write_pairs("proto", "tcp", "udp"))
    assert get_counts(hg, write_pairs("proto", "tcp", ""))[1] == 20
    assert get_counts(hg, write_pairs("split", "train", "test"))[1] == 20


def test_a_saved_link_split_reads_back_as_its_edges(hg):
    hg.graph("g", RING + CHORDS)
    hg.run("train", "links", "g", "--save-split", "split.csv", "--epochs", 1, "--no-baselines")
    assert hg.rows("communities", "split.csv") == hg.rows("communities", "g")


def test_min_weight_skips_negative_weights(hg):
    hg.write("e.csv", "source,target,weight\na,b,0.8\nb,c,-0.9\nc,d,0.2\n")
    assert "--min-weight 0" in hg.run("inspect", "e.csv").stderr
    assert get_counts(hg, "e.csv")[:2] == (4, 3)
    assert get_counts(hg, "e.csv", "--min-weight", 0)[:2] == (4, 2)
    assert get_counts(hg, "e.csv", "--min-weight", 0.5)[:2] == (4, 1)


def test_a_column_of_signs_marks_negative_edges(hg):
    hg.write("e.csv", "id1,id2,sign\n1,2,1\n2,3,-1\n")
    assert hg.json("inspect", "e.csv")["negative_edges"] == 1
    assert get_counts(hg, "e.csv", "--weight", "sign", "--min-weight", 1)[:2] == (3, 1)


def test_edges_without_a_time_are_counted(hg):
    hg.write("e.csv", [("source", "target", "year"), *((a, b, 2000 + a if a > 2 else "") for a, b in RING)])
    assert "no time for 3 of 20 rows" in hg.run("inspect", "e.csv", "--time", "year").stderr


def test_a_row_of_totals_is_not_an_edge(hg):
    hg.write("e.csv", "source,target,weight\n1,2,1\n2,3,2\nTotal,5,3\n")
    assert "line 4: this looks like a row of totals" in hg.error("inspect", "e.csv")
    assert get_ids(hg, hg.graph("g", [("add", "count"), ("sum", "add")])) == ["add", "count", "sum"]


@pytest.mark.parametrize(
    ("header", "row", "separator"),
    [
        ("", "{}\t{}", ","),
        ("node,neighbors\n", '{},"{}"', ","),
        ("node,neighbors\n", '{},"[{}]"', ", "),
        ("source,target\n", "{},{}", ";"),
        ("source,target\n", "{},{}", " "),
    ],
)
def test_a_list_of_neighbors_gives_an_edge_for_each(hg, header, row, separator):
    neighbors = {v: [(v + step) % 20 for step in range(1, 2 + v % 4)] for v in range(20)}
    lines = [row.format(v, separator.join(map(str, targets))) for v, targets in neighbors.items()]
    hg.write("e.txt", header + "\n".join(lines))
    hg.graph("g", [(v, u) for v, targets in neighbors.items() for u in targets])
    assert get_counts(hg, "e.txt") == (20, 50, 1)
    assert hg.rows("communities", "e.txt") == hg.rows("communities", "g")


def test_lists_of_items_give_two_sides(hg):
    hg.graph("g", [("u1", "i1;i2"), ("u2", "i1;i2;i3"), ("u3", "i1;i2;i3;i4"), ("u4", "i4"), ("u5", "")])
    assert get_counts(hg, "g") == (9, 10, 2)


@pytest.mark.parametrize("targets", [["Smith, J", "Jones, K", "Smith, J"], ["1,200", "2,100", "1,200"]])
def test_a_target_with_a_comma_can_be_one_id(hg, targets):
    assert get_counts(hg, hg.graph("g", zip([1, 2, 200], targets, strict=True)))[:2] == (5, 3)


def test_a_column_of_flags_is_a_feature_with_a_warning(hg):
    hg.write(
        "e.csv", [("source", "target", "is_friend"), *((*edge, int(edge in RING)) for edge in RING + CHORDS)]
    )
    assert "'is_friend' holds flags and is an edge feature" in hg.run("inspect", "e.csv").stderr
    assert hg.run("inspect", "e.csv", "--numbers", "is_friend").stderr == ""


@pytest.mark.parametrize(("name", "times"), [("clicked", ()), ("clicked", (2024,))])
def test_a_column_of_outcomes_is_ambiguous(hg, name, times):
    rows = [(*edge, int(edge in RING), *times) for edge in RING + CHORDS]
    hg.write("e.csv", [("source", "target", name, *("year" for _ in times)), *rows])
    message = hg.error("inspect", "e.csv")
    assert f"--ignore '{name}'" in message
    assert f"--weight '{name}' --min-weight 1" in message
    assert get_counts(hg, "e.csv", "--ignore", name)[1] == 40
    assert get_counts(hg, "e.csv", "--weight", name, "--min-weight", 1)[1] == 20


@pytest.mark.parametrize(
    ("ids", "marker"),
    [
        (["0", "1", "2"], "-1"),
        (["e1", "e2", "e3"], "-1"),
        (["Ann", "Bob", "Eve"], "None"),
        (["e1", "e2", "e3"], "undefined"),
    ],
)
def test_a_placeholder_for_no_target_is_not_a_node(hg, ids, marker):
    edges = [*pairwise(ids), (ids[0], marker), (ids[2], marker)]
    assert get_ids(hg, hg.graph("g", edges)) == ids
    assert marker in get_ids(hg, hg.graph("listed", edges, id=[*ids, marker]))


def test_minus_one_among_negative_ids_is_a_node(hg):
    assert get_ids(hg, hg.graph("g", pairwise([-2, 0, 1, -1]))) == ["-2", "-1", "0", "1"]
