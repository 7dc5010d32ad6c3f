"""A released model file must predict the same in every later version. Never rewrite these fixtures."""

import csv
from pathlib import Path

import pytest
from graphs import numbers

FIXTURES = Path(__file__).parents[1] / "fixtures"


def expected(name):
    return list(csv.DictReader((FIXTURES / name).read_text().splitlines()))


def assert_same(rows, wanted, number):
    for row, old in zip(rows[: len(wanted)], wanted, strict=True):
        assert float(row.pop(number)) == pytest.approx(float(old.pop(number)), rel=1e-2)
        assert row == old


def test_a_format_1_node_model(hg):
    rows = hg.rows("predict", FIXTURES / "format1-nodes.hg", FIXTURES / "format1-company.zip")
    assert_same(rows, expected("format1-nodes.csv"), "probability")


def test_a_format_1_link_model(hg):
    rows = hg.rows(
        "predict", FIXTURES / "format1-links.hg", "example:grid", "--pairs", FIXTURES / "format1-links.csv"
    )
    assert_same(rows, expected("format1-links.csv"), "score")


def test_a_format_1_embedding_model(hg):
    rows = hg.rows("embed", FIXTURES / "format1-embedding.hg", FIXTURES / "format1-company.zip")
    wanted = numbers(expected("format1-embedding.csv"))
    assert numbers(rows[: len(wanted)]) == pytest.approx(wanted, abs=1e-3)


def test_a_format_1_graph_model(hg):
    rows = hg.rows("predict", FIXTURES / "format1-graphs.hg", "example:shapes")
    assert_same(rows, expected("format1-graphs.csv"), "probability")
