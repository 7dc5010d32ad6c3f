"""Masks, vectors and other columns of node and label tables."""

from itertools import pairwise

import pytest

NODE_COUNT = 12
EDGES = list(pairwise(range(NODE_COUNT)))
SPLITS = ["train"] * 6 + ["val"] * 4 + ["test"] * 2
LABELS = ["a", "b"] * 6


def make_mask(split):
    return [value == split for value in SPLITS]


@pytest.mark.parametrize(
    "names",
    [("train_mask", "val_mask", "test_mask"), ("is_train", "is_valid", "is_test"), ("Train", "Dev", "Test")],
)
def test_masks_give_the_split_and_are_not_features(hg, names):
    masks = dict(zip(names, map(make_mask, ("train", "val", "test")), strict=True))
    summary = hg.json("inspect", hg.graph("g", EDGES, label=LABELS, **masks))
    expected = hg.json("inspect", hg.graph("h", EDGES, label=LABELS, split=SPLITS))
    assert (summary["split"], summary["data"]["features"]) == (expected["split"], 0)


def test_a_lone_flag_is_a_feature(hg):
    assert hg.json("inspect", hg.graph("g", EDGES, is_valid=make_mask("val")))["data"]["features"] == 1


def test_overlapping_masks_are_an_error(hg):
    hg.graph("g", EDGES, train_mask=make_mask("train"), test_mask=[True] * NODE_COUNT)
    assert "line 2, column 'test_mask': this id is in two splits" in hg.error("inspect", "g")


@pytest.mark.parametrize(
    "form", ["{},{},{}", "{}, {}, {}", "[{}, {}, {}]", "{} {} {}", "[ {}  {}\n {}]", "{};{};{}"]
)
def test_a_column_of_vectors_equals_columns_of_numbers(hg, form):
    vectors = [(v / 8, -v / 4, v % 3 + 0.5) for v in range(NODE_COUNT)]
    hg.graph("g", EDGES, label=LABELS, feat=["", *(form.format(*vector) for vector in vectors[1:])])
    hg.graph("h", EDGES, label=LABELS, **{f"feat{i}": ["", *(v[i] for v in vectors[1:])] for i in range(3)})
    embeddings = []
    for name in "gh":
        hg.run("train", "nodes", name, "-o", "m.hg", "--epochs", 2, "--no-baselines")
        embeddings.append(hg.rows("embed", "m.hg", name))
    assert embeddings[0] == embeddings[1]


@pytest.mark.parametrize(
    "form",
    [
        "1,{}00",
        "{},5",
        "1,{}00,000",
        "{};17;40",
        "555 010{} 0199",
        "555 12{} 4567",
        "[{}, 12, 27]",
        "{},12,27",
    ],
)
def test_numbers_lists_and_codes_are_not_vectors(hg, form):
    hg.graph("g", EDGES, x=[form.format(v % 10) for v in range(NODE_COUNT)])
    assert hg.json("inspect", "g")["columns"][-1]["name"] == "x"


@pytest.mark.parametrize(
    ("name", "form"), [("feat", "[{}, 12, 27]"), ("x", "{} -12 27"), ("x", "[0, {}, 0]")]
)
def test_integers_are_vectors_with_a_name_a_sign_or_repeated_counts(hg, name, form):
    hg.graph("g", EDGES, **{name: [form.format(v) for v in range(NODE_COUNT)]})
    assert hg.json("inspect", "g")["columns"][-1]["name"] == f"{name}[2]"


def test_a_vector_of_another_length_is_an_error(hg):
    hg.graph("g", EDGES, feat=[*["0.5,1.5,2.5"] * (NODE_COUNT - 1), "0.5,1.5"])
    assert "line 13, column 'feat': the vector has 2 elements" in hg.error("inspect", "g")


def test_a_label_table_gives_the_split_and_reports_other_columns(hg):
    expected = hg.json("inspect", hg.graph("h", EDGES, label=LABELS, split=SPLITS))["split"]
    rows = zip(range(NODE_COUNT), LABELS, SPLITS, range(NODE_COUNT), strict=True)
    hg.write("labels.csv", [("id", "label", "split", "age"), *rows])
    assert hg.json("inspect", hg.graph("g", EDGES), "--labels", "labels.csv")["split"] == expected
    assert "'age' is not used" in hg.run("inspect", "g", "--labels", "labels.csv").stderr


def test_a_table_of_ids_reports_the_nodes_that_it_lacks(hg):
    assert "lacks 1 node" in hg.run("inspect", hg.graph("g", ["ab", "ac"], id="ab")).stderr
