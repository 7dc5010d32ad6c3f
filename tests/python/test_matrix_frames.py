import numpy as np
import pandas as pd
import pytest

import hiergraph


@pytest.mark.parametrize(("row_count", "options"), [(4, {}), (6, {"sides": 2})])
def test_an_incidence_frame_is_bipartite(row_count, options):
    matrix = np.tri(row_count, 6, 1, dtype=int)
    frame = pd.DataFrame(matrix, columns=[f"e{column}" for column in range(6)])
    frame.insert(0, "person", list("abcdef")[:row_count])
    for table in (frame, frame.set_index("person")):
        summary = hiergraph.Graph(table, **options).inspect()
        assert (summary["data"]["nodes"], summary["data"]["edges"]) == (row_count + 6, matrix.sum())
        assert summary["sides"] == 2
        assert {"a", "e0"} <= set(hiergraph.Graph(table, **options).ids)


def get_counts(edges, **options):
    summary = hiergraph.Graph(edges, **options).inspect()
    return summary["data"]["nodes"], summary["data"]["edges"], summary["sides"]


@pytest.mark.parametrize(
    ("user_format", "item_format", "item_count"),
    [(int, int, 2), (int, int, 3), (int, int, 6), ("u{}".format, "i{}".format, 2), ("u{}".format, int, 6)],
)
def test_crosstabs_and_pivot_tables_are_bipartite(user_format, item_format, item_count):
    rng = np.random.default_rng(0)
    users = pd.Series(rng.integers(100, 130, 100)).map(user_format)
    items = pd.Series(rng.integers(0, item_count, 100)).map(item_format)
    ratings = pd.DataFrame({"user": users, "item": items, "rating": rng.integers(1, 6, 100)})
    expected = (users.nunique() + item_count, len(set(zip(users, items, strict=True))), 2)
    assert get_counts(pd.crosstab(users, items)) == expected
    assert get_counts(ratings.pivot_table(index="user", columns="item", values="rating")) == expected
