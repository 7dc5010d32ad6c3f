"""Whether a graph is bipartite, and which side a table's rows are on."""

import random

import pytest


def generate_ratings(user_count, item_count, seed=0):
    rng = random.Random(seed)
    return [
        (user, item, rng.randint(1, 5), 880_000_000 + rng.randrange(10**6))
        for user in range(1, user_count + 1)
        for item in rng.sample(range(1, item_count + 1), 10)
    ]


def get_sides(hg, *arguments):
    return {(row["id"], row["side"]) for row in hg.rows("communities", *arguments)}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("counts", "column_count"), [((40, 70), 2), ((40, 70), 4), ((90, 30), 2), ((90, 30), 3), ((50, 50), 3)]
)
def test_headerless_ratings_are_never_merged(hg, counts, column_count, seed):
    ratings = generate_ratings(*counts, seed)
    hg.write("u.data", [row[:column_count] for row in ratings])
    done = hg.run("inspect", "u.data", status=None)
    assert "--sides 2" in done.stderr
    if done.returncode == 0:
        assert hg.json("inspect", "u.data")["data"]["edges"] == len(ratings)


def test_a_model_keeps_inferred_sides(hg):
    hg.write("u.data", generate_ratings(40, 70))
    hg.run("train", "embedding", "u.data", "-o", "m.hg", "--epochs", 1, "--featureless", "structure")
    hg.write("few.data", "1,1,5,880000000\n1,2,3,880000001\n")
    assert [row["side"] for row in hg.rows("embed", "m.hg", "few.data")] == ["source", "target", "target"]


@pytest.mark.parametrize("kind", ["no loops", "all loops", "ordered", "symmetric"])
def test_headerless_lists_of_one_kind_stay_one_sided(hg, kind):
    rows = generate_ratings(50, 50)
    rows = {
        "no loops": [row for row in rows if row[0] != row[1]],
        "all loops": rows + [(v, v, 1, 880_000_000) for v in range(1, 51)],
        "ordered": [row for row in rows if row[0] <= row[1]],
        "symmetric": rows + [(b, a, *rest) for a, b, *rest in rows],
    }[kind]
    hg.write("e.txt", rows)
    assert hg.json("inspect", "e.txt")["sides"] == 1


@pytest.mark.parametrize(
    ("name", "header"), [("n.csv", "movieId,year"), ("n.csv", "year,movie_id"), ("movies.csv", "id,year")]
)
def test_a_table_named_like_an_endpoint_is_on_its_side(hg, name, header):
    hg.write("e.csv", "userId,movieId\n1,1\n1,2\n2,1\n3,2\n")
    rows = [(v, 1990 + v) for v in (1, 2, 3)]
    hg.write(name, [header.split(","), *(row[::-1] if header.startswith("year") else row for row in rows)])
    assert "--sides" in hg.error("inspect", "e.csv", "--nodes", name)
    expected = {(v, side) for v in "123" for side in ("source", "target")}
    assert get_sides(hg, "e.csv", "--nodes", name, "--sides", 2) == expected


def test_an_item_without_edges_does_not_join_the_user_of_its_number(hg):
    hg.write("e.csv", "user_id,item_id\n1,11\n2,12\n")
    hg.write("n.csv", "item_id,year\n1,1990\n11,1991\n12,1992\n")
    assert "--sides 2" in hg.error("inspect", "e.csv", "--nodes", "n.csv")
    assert {("1", "source"), ("1", "target")} < get_sides(hg, "e.csv", "--nodes", "n.csv", "--sides", 2)


@pytest.mark.parametrize(
    "nodes",
    [
        "item_id,genre\ni1,jazz\ni2,rock\ni9,rock\n",
        "id\ni1\ni9\n",
        "id,size\nu1,1\nu2,2\ni1,3\ni2,4\ni9,5\n",
        "id,side\nu1,source\ni9,target\n",
    ],
)
def test_a_new_node_joins_the_side_of_its_table(hg, nodes):
    hg.write("e.csv", "user_id,item_id\nu1,i1\nu2,i2\nu2,i1\n")
    hg.write("n.csv", nodes)
    assert ("i9", "target") in get_sides(hg, "e.csv", "--nodes", "n.csv")


def test_a_type_column_gives_a_new_node_its_side(hg):
    hg.graph("g", ["ax", "by"], id="abxyz", type=["user", "user", "item", "item", "item"])
    assert ("z", "target") in get_sides(hg, "g")


def test_a_headerless_list_of_parents_is_one_sided(hg):
    rng = random.Random(0)
    hg.write("e.txt", [(v, rng.randrange(10)) for v in range(200)])
    assert hg.json("inspect", "e.txt")["sides"] == 1
