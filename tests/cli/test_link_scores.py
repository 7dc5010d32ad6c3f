import csv
from collections import Counter, defaultdict

import numpy as np
import pytest

from bench.generated import make_drifting_log

BRIEF = ("--epochs", 5, "--no-baselines")


def make_purchases(user_count=150, seed=0):
    """Each user buys eight items of one of three tastes, the first items most often."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(2, 32)
    return [
        (f"u{user}", f"i{3 * i + user % 3}")
        for user in range(user_count)
        for i in rng.choice(30, 8, replace=False, p=shares / shares.sum())
    ]


def read_split(hg):
    with (hg.folder / "split.csv").open() as file:
        return list(csv.DictReader(file))


def test_popularity_has_the_recall_and_ndcg_of_the_definition(hg):
    """Item i has 40 - i buyers in training and validation, so no two items are tied."""
    rows = [(f"u{user}", f"i{item}", "train") for item in range(30) for user in range(item, 40)]
    rows[::9] = [(*row[:2], "val") for row in rows[::9]]
    expected = {"u0": [1, 3, 20], "u5": [7], "new": [0, 29]}
    rows += [(user, f"i{item}", "test") for user, items in expected.items() for item in items]
    hg.write("e.csv", [("user", "item", "split"), *rows])
    summary = hg.json("train", "links", "e.csv", "--cutoffs", "3,1", "--epochs", 1)
    scores = summary["baselines"]["popularity"]
    second, third = 1 / np.log2(3), 1 / 2
    assert scores["recall_at_1"] == pytest.approx((1 / 3 + 0 + 1 / 2) / 3)
    assert scores["recall_at_3_with_history"] == pytest.approx((2 / 3 + 1) / 2)
    assert scores["recall_at_3_without_history"] == pytest.approx(1 / 2)
    assert scores["sources_without_history"] == pytest.approx(1 / 3)
    assert scores["ndcg_at_3"] == pytest.approx(
        ((1 + third) / (1 + second + third) + second + 1 / (1 + second)) / 3
    )
    assert summary["search"][0]["validation_score"] == summary["validation"]["recall_at_1"]
    assert "--cutoffs cannot be '5,x'" in hg.error("train", "links", "e.csv", "--cutoffs", "5,x")


def test_non_edges_have_the_sources_of_the_edges(hg):
    hg.write("e.csv", [("user", "item"), *make_purchases()])
    text = hg.run("train", "links", "e.csv", "--save-split", "split.csv", *BRIEF).stdout
    assert text.index("Recall@10") < text.index("NDCG@20") < text.index("AUC")
    sources = defaultdict(Counter)
    for row in read_split(hg):
        sources[row["edge"]][row["split"], row["source"]] += 1
    assert sources["0"] == sources["1"]


def test_a_new_source_is_no_signal(hg):
    rng = np.random.default_rng(0)
    rows = [
        (f"u{user}", f"i{item}", user) for user in range(600) for item in rng.choice(40, 5, replace=False)
    ]
    hg.write("e.csv", [("user", "item", "t"), *rows])
    scores = hg.json("train", "links", "e.csv", "--time", "t", *BRIEF)["test"]
    assert scores["sources_without_history"] == 1
    assert scores["auc"] == pytest.approx(0.5, abs=0.08)


def test_by_time_the_model_beats_recent_popularity_and_ignores_the_unit(hg):
    rows = make_drifting_log(user_count=500, item_count=400, row_count=9000)
    hg.write("e.csv", [("user", "item", "t"), *rows])
    summary = hg.json("train", "links", "e.csv", "--time", "t", "--epochs", 3, "--levels", 0, "-o", "m.hg")
    recall = {name: scores["recall_at_10"] for name, scores in summary["baselines"].items()}
    assert summary["test"]["recall_at_10"] > recall["popularity"] > recall["degrees"]
    assert summary["test"]["recall_at_10"] > recall["most_recent_contact"] > recall["degrees"]
    hg.write(
        "shifted.csv", [("user", "item", "t"), *((user, item, 60 * t + 10**6) for user, item, t in rows)]
    )
    assert hg.rows("predict", "m.hg", "shifted.csv") == hg.rows("predict", "m.hg", "e.csv")


def test_by_time_a_repeated_pair_is_in_its_first_split(hg):
    rows = [(v, v + 1, v, "train" if v < 60 else "val" if v < 80 else "test") for v in range(100)]
    hg.write("e.csv", [("source", "target", "t", "split"), *rows, (4, 3, 100, "test"), (70, 71, 100, "test")])
    summary = hg.json("train", "links", "e.csv", "--time", "t", *BRIEF)
    assert [summary["split"][part] for part in ("train", "validation", "test")] == [60, 20, 20]


def test_an_unknown_split_name_is_an_error(hg):
    rows = [(*pair, "test" if i % 5 == 0 else "train") for i, pair in enumerate(make_purchases(40))]
    rows[3] = (*rows[3][:2], "tset")
    hg.write("e.csv", [("user", "item", "split"), *rows])
    message = hg.error("train", "links", "e.csv")
    assert "line 5" in message
    assert "'tset'" in message


@pytest.mark.parametrize("side", ["source", "target"])
def test_scores_of_new_sources_are_calibrated_with_features(hg, side):
    purchases = make_purchases(400)
    users, items = (sorted(set(ids)) for ids in zip(*purchases, strict=True))
    new_users = users[::10]
    nodes = [
        ("id", "side", "x"),
        *((user, "source", "abc"[int(user[1:]) % 3] if side == "source" else "") for user in users),
        *((item, "target", i * 7 % 11 if side == "target" else "") for i, item in enumerate(items)),
    ]
    hg.write("e.csv", [("user", "item"), *(pair for pair in purchases if pair[0] not in new_users)])
    hg.write("known.csv", [row for row in nodes if row[0] not in new_users])
    hg.write("all.csv", nodes)
    hg.run("train", "links", "e.csv", "--nodes", "known.csv", "-o", "m.hg", *BRIEF)
    rows = hg.rows("predict", "m.hg", "e.csv", "--nodes", "all.csv", "--for", ",".join(new_users))
    precision = np.mean([(row["source"], row["target"]) in purchases for row in rows])
    assert np.mean([float(row["score"]) for row in rows]) == pytest.approx(precision, rel=0.4)


def test_scores_are_calibrated_also_for_a_new_source(hg):
    purchases = make_purchases(400)
    missing = set(purchases[::10])
    hg.write("e.csv", [("user", "item"), *(pair for pair in purchases if pair not in missing)])
    hg.write("new.csv", "id\nnew\n")
    hg.run("train", "links", "e.csv", "-o", "m.hg", *BRIEF)
    rows = hg.rows("predict", "m.hg", "e.csv")
    precision = np.mean([(row["source"], row["target"]) in missing for row in rows])
    assert np.mean([float(row["score"]) for row in rows]) == pytest.approx(precision, rel=0.3)
    (row,) = hg.rows("predict", "m.hg", "e.csv", "--nodes", "new.csv", "--for", "new", "--top", 1)
    buyer_fraction = sum(item == row["target"] for _, item in purchases) / 400
    assert buyer_fraction / 4 < float(row["score"]) < 4 * buyer_fraction
