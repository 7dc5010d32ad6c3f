"""Labels, categories and times keep their meaning."""

import json
import unicodedata

import numpy as np
import pytest
from graphs import QUICK, numbers, random_edges

NODE_COUNT = 120
EDGES = random_edges(NODE_COUNT, 300)
COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))


def cycle(values):
    return [values[v % len(values)] for v in range(NODE_COUNT)]


def train_classes(hg, labels, *options):
    """Returns the model's classes, and the number of nodes with a known label."""
    hg.run("train", "nodes", hg.graph("g", EDGES, label=cycle(labels)), "-o", "m.hg", *QUICK, *options)
    rows = hg.rows("predict", "m.hg", "g", "--probabilities", "--exact-ids")
    return [name[2:] for name in rows[0] if name.startswith("p_")], sum(row["known"] != "" for row in rows)


@pytest.mark.parametrize(
    ("labels", "options", "classes", "labelled_count"),
    [
        ([0, 1, -1, -1, -1], (), ["0", "1"], 48),
        ([0, 1, 2, -1], (), ["0", "1", "2"], 90),
        (["0.0", "1.0", "2.0", "-100.0"], (), ["0", "1", "2"], 90),
        (["a", "b", "Unknown", "?"], (), ["a", "b"], 60),
        (["cat", "dog", "NA"], (), ["cat", "dog"], 80),
        ([-1, 1], (), ["-1", "1"], 120),
        ([-2, -1, 0, 1], (), ["-2", "-1", "0", "1"], 120),
        ([-1, 0, 1], ("--unknown", "NaN"), ["-1", "0", "1"], 120),
        ([-1, 0, 1], ("--unknown", -1), ["0", "1"], 80),
        (["cat", "dog", "None"], (), ["cat", "dog"], 80),
        (["Mild", "None", "Severe"], (), ["Mild", "None", "Severe"], 120),
        (["+", "-"], (), ["+", "-"], 120),
        (["a|b", "b", "c"], (), ["a", "b", "c"], 120),
        (["a, b", "b", "c,a"], (), ["a", "b", "c"], 120),
        (["a,b", "b", "c"], (), ["a", "b", "c"], 120),
        (["ml, db", "db", "ml, nlp"], (), ["db", "ml", "nlp"], 120),
        (["['a', 'b']", "['c']"], (), ["a", "b", "c"], 120),
        (["No", "Yes", "Yes, maybe"], (), ["No", "Yes", "Yes, maybe"], 120),
        (["[0, 5]", "[5, 7]", "[7, 9]"], (), ["[0, 5]", "[5, 7]", "[7, 9]"], 120),
        (["RRYY", "RrYy", "rryy"], (), ["RRYY", "RrYy", "rryy"], 120),
        ([0, 1, -1, -999], (), ["0", "1"], 60),
        (["Salem, OR", "Portland, OR"], (), ["Portland, OR", "Salem, OR"], 120),
        (["a|b", "a|c"], ("--label-type", "class"), ["a|b", "a|c"], 120),
        (["spam", "spam", "Spam", "ham"], (), ["ham", "spam"], 120),
        (["C", "c", "O"], (), ["C", "O", "c"], 120),
        ([COMPOSED, COMPOSED, DECOMPOSED, "tea"], (), [COMPOSED, "tea"], 120),
        (["1.0", "1.1", "2.0"], ("--label-type", "class"), ["1.0", "1.1", "2.0"], 120),
    ],
)
def test_the_classes(hg, labels, options, classes, labelled_count):
    assert train_classes(hg, labels, *options) == (classes, labelled_count)


@pytest.mark.parametrize(
    ("labels", "option"),
    [
        ([-1, 0, 1], "--unknown -1"),
        (["ok", "bent", "missing"], "--unknown NaN"),
        (["a|b", "a|c"], "--label-type"),
    ],
)
def test_ambiguous_labels_name_the_option(hg, labels, option):
    assert option in hg.error("train", "nodes", hg.graph("g", EDGES, label=cycle(labels)))
    hg.run("communities", "g")


@pytest.mark.parametrize(
    ("values", "count"),
    [
        (["C", "c", "O"], 3),
        (["Co", "CO", "N"], 3),
        (["AA", "Aa", "aa"], 3),
        (["FR", "fr", "DE"], 2),
        (["No", "no", "Maybe", "maybe"], 2),
        ([COMPOSED, DECOMPOSED, "tea"], 2),
    ],
)
def test_the_categories(hg, values, count):
    columns = hg.json("inspect", hg.graph("g", EDGES, value=cycle(values)))["columns"]
    assert columns[-1]["type"] == f"{count} categories"


@pytest.mark.parametrize(
    "spellings",
    [
        ("2024-03-01 01:30:00.000 AM", "2024-03-01 01:30:00.000 PM", "2024-03-01 12:30:00.5 AM"),
        ("Mar 1, 2024, 1:30 a.m.", "Mar 1, 2024, 1:30 p.m.", "Mar 1, 2024 0:30:00,5"),
        ("2024-02-29 20:30 EST", "2024-03-01 22:30 JST", "2024-03-01 01:30:00.5[Europe/Berlin]"),
        ("2024-03-01 03:30 GMT+2", "Fri Mar 01 2024 08:30:00 GMT-0500 (Eastern)", "2024-03-01T00:30:00.5Z"),
    ],
)
def test_times_are_the_same_in_any_spelling(hg, spellings):
    iso = ("2024-03-01 01:30", "2024-03-01 13:30", "2024-03-01 00:30:00.5")
    hg.run("train", "nodes", hg.graph("g", EDGES, label=cycle("ab"), seen=cycle(iso)), "-o", "m.hg", *QUICK)
    expected = numbers(hg.rows("embed", "m.hg", "g"))
    assert np.array_equal(
        numbers(hg.rows("embed", "m.hg", hg.graph("h", EDGES, seen=cycle(spellings)))), expected
    )


def test_an_ambiguous_time_zone_matters_only_beside_another(hg):
    hg.run("inspect", hg.graph("g", EDGES, seen=cycle(["2024-03-01 12:00 IST", "2024-03-02 12:00 IST"])))
    hg.graph("g", EDGES, seen=cycle(["2024-03-01 12:00 IST", "2024-03-01 12:00 UTC"]))
    assert "'IST' is unknown or ambiguous" in hg.error("inspect", "g")


@pytest.mark.parametrize("form", ["dummy columns", "list", "text", "matrix column", "one-hot matrix"])
@pytest.mark.parametrize("leaks", [True, False])
def test_label_leakage_is_found_in_every_kind_of_column(hg, form, leaks):
    rng = np.random.default_rng(0)
    label = np.arange(NODE_COUNT) % 3
    source = label if leaks else np.where(rng.random(NODE_COUNT) < 0.7, label, rng.permutation(label))
    columns = {
        "list": {"tags": [f"t{rng.integers(9)};is{c}" for c in source]},
        "dummy columns": {f"is{c}": (source == c).astype(int) for c in range(3)},
        "text": {"note": [f"case {v} closed as kind{c}" for v, c in enumerate(source)]},
    }
    hg.graph("g", EDGES, label=label, **columns.get(form, {}))
    if "matrix" in form:
        leak = source if form == "matrix column" else np.eye(3)[source]
        np.save(hg.folder / "g/features.npy", np.column_stack([rng.random((NODE_COUNT, 3)), leak]))
    assert ("gives the label away" in hg.run("train", "nodes", "g", *QUICK).stderr) == leaks


def test_labels_with_a_blank_split_are_counted(hg):
    hg.graph("g", EDGES, label=cycle("abc"), split=cycle(["train", "test", "", ""]))
    assert "60 labelled nodes have a blank split" in hg.run("train", "nodes", "g", *QUICK).stderr


def test_pairs_of_weight_zero_are_no_links(hg):
    rows = [(v, (v + step) % 60, int(step < 3)) for v in range(60) for step in (1, 2, 17)]
    hg.write("e.csv", [("source", "target", "weight"), *rows])
    done = hg.run("train", "links", "e.csv", "--epochs", 2, "--no-baselines", "--json")
    assert json.loads(done.stdout)["data"]["edges"] == 120
    assert "60 pairs of weight 0" in done.stderr
