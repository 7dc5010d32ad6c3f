import datetime

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from graphs import QUICK, random_edges

COUNT = 300
FAST = ("--hierarchy", "none", "--no-baselines")
DAYS = [datetime.date(2023, 1, 1) + datetime.timedelta(2 * v) for v in range(COUNT)]


def describe(hg, *options, **columns):
    summary = hg.json("inspect", hg.graph("g", random_edges(COUNT, 600), **columns), *options)
    return {c["name"]: c.get("type", c["role"]) for c in summary["columns"] if c["name"] in columns}


def cycle(*values):
    return [values[v % len(values)] for v in range(COUNT)]


def test_inspect_shows_each_decision_and_options_override_it(hg):
    columns = {
        "member": cycle("TRUE", "false", ""),
        "zip": cycle("02134", "10001"),
        "city": cycle("Århus", "århus ", "Oslo"),
        "joined": DAYS,
        "seen": [f"{day:%m/%d/%Y} 1:05 PM" for day in DAYS],
        "tags": cycle("a;b", "b;c", "c"),
        "about": [f"likes {w} and item{v}" for v, w in enumerate(cycle("tea", "jazz"))],
        "name": [f"Person {v}" for v in range(COUNT)],
        "same": cycle(1),
        "size": cycle(1, 2, 3),
    }
    assert describe(hg, **columns) == {
        "member": "boolean, gaps marked",
        "zip": "2 categories",
        "city": "2 categories",
        "joined": "date",
        "seen": "date and time, month-first",
        "tags": "text, 3 words",
        "about": "text, 4 words",
        "name": "left out",
        "same": "left out",
        "size": "number",
    }
    changed = describe(hg, "--categories", "size,tags", "--numbers", "zip", "--text", "name", **columns)
    assert [changed[name] for name in ("size", "tags", "zip", "name")] == [
        "3 categories",
        "3 categories",
        "number",
        "text, 1 word",
    ]


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z"]
)
def test_dates_give_the_same_in_any_spelling(hg, spelling):
    edges, weekend = random_edges(COUNT, 600), [day.weekday() > 4 for day in DAYS]
    hg.run("train", "nodes", hg.graph("iso", edges, label=weekend, day=DAYS), "-o", "m.hg", *QUICK)
    other = hg.graph("other", edges, label=weekend, day=[day.strftime(spelling) for day in DAYS])
    assert hg.rows("predict", "m.hg", other) == hg.rows("predict", "m.hg", "iso")


def test_dates_that_could_go_either_way_need_an_order(hg):
    data = hg.graph("g", [(0, 1)], day=["01/02/2024", "03/04/2024"])
    assert "--date-order" in hg.error("inspect", data)
    assert "day-first" in hg.run("inspect", data, "--date-order", "day-first").stdout


@pytest.mark.parametrize(
    "column",
    [
        [DAYS[0] + datetime.timedelta(7 * (v // 2) + 3 * (v % 2)) for v in range(COUNT)],
        [f"{'Great' if v % 2 else 'awful'} value, order {v}!" for v in range(COUNT)],
        cycle("yes", "No"),
    ],
)
def test_the_features_carry_what_the_column_says(hg, column):
    data = hg.graph("g", random_edges(COUNT, 600), label=cycle("a", "b"), x=column)
    assert hg.json("train", "nodes", data, *FAST)["test"]["accuracy"] > 0.95


def test_a_column_that_gives_the_label_away_draws_a_notice(hg):
    rng = np.random.default_rng(0)
    label = rng.integers(3, size=COUNT)
    columns = {"code": [f"c{y}" for y in label], "amount": label + rng.random(COUNT) / 2}
    columns |= {"noisy": label + rng.standard_normal(COUNT), "other": cycle("x", "y")}
    notices = hg.run(
        "train", "nodes", hg.graph("g", random_edges(COUNT, 600), label=label, **columns), *QUICK
    ).stderr
    assert [f"'{name}' alone gives" in notices for name in columns] == [True, True, False, False]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia", "mtx", "longdouble"])
def test_every_matrix_layout_gives_the_same(hg, layout):
    rng = np.random.default_rng(0)
    matrix = rng.integers(1, 5, (12, 6)) * (rng.random((12, 6)) < 0.5)
    data = hg.graph("g", random_edges(12, 30), label=[0, 1] * 6)
    np.save(hg.folder / "plain.npy", matrix)
    name = {"mtx": "x.mtx", "longdouble": "x.npy"}.get(layout, "x.npz")
    if layout == "mtx":
        scipy.io.mmwrite(hg.folder / name, sp.coo_array(matrix))
    elif layout == "longdouble":
        np.save(hg.folder / name, np.asfortranarray(matrix, np.longdouble))
    else:
        sparse = sp.csr_array(matrix)
        sp.save_npz(hg.folder / name, sparse.tobsr((2, 3)) if layout == "bsr" else sparse.asformat(layout))
    hg.run("train", "nodes", data, "--features", "plain.npy", "-o", "m.hg", *QUICK)
    assert hg.rows("embed", "m.hg", data, "--features", name) == hg.rows(
        "embed", "m.hg", data, "--features", "plain.npy"
    )


def test_a_large_table_is_read_in_pieces_with_the_right_lines(hg):
    rows = [f"{v},{v + 1},plain" for v in range(200_000)]
    rows[60_000] = '60000,60001,"' + "a long\n" * 200_000 + '"'
    path = hg.write("edges.csv", "source,target,note\n" + "\n".join(rows))
    assert hg.json("inspect", path)["data"]["edges"] == 200_000
    hg.write(
        "edges.csv", "source,target\n" + "".join(f"{v},{v + 1}\n" for v in range(300_000)) + "007,7\n5,\n"
    )
    assert "line 300003" in hg.run("inspect", path).stderr


def test_the_decimal_mark_is_stored(hg):
    edges = [(0, 1), (1, 2)]
    hg.run(
        "train", "nodes", hg.graph("g", edges, label="aba", x=["0,25", "1,260", "3,5"]), "-o", "m.hg", *QUICK
    )
    commas, points = (
        hg.graph(name, edges, x=[f"{v}{mark}250" for v in (1, 2, 3)]) for name, mark in ("c,", "p.")
    )
    assert hg.rows("embed", "m.hg", commas) == hg.rows("embed", "m.hg", points)


def test_odd_columns(hg):
    columns = {
        "ragged": [f"[0.{v}1, 0.72{', 0.71' * (v % 3 + 1)}]" for v in range(COUNT)],
        "zoned": [f"{day} 10:00:00 CET" for day in DAYS],
        "gaps": cycle("New York", "New\u00a0York", "n/a", "", "NA"),
    }
    assert describe(hg, **columns) == {"ragged": "left out", "zoned": "date and time", "gaps": "2 categories"}


def test_a_row_of_totals_is_no_node(hg):
    assert "row of totals" in hg.error("inspect", hg.graph("g", [(0, 1)], id=[0, 1, "Total"], x=[1, 2, 3]))
