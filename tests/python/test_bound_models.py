import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from graphs import blocks

import hiergraph

QUICK = {"epochs": 5, "no_baselines": True}
EDGES, BLOCK, FEATURE = blocks()


def make_purchases():
    """Each user buys seven items of one of three tastes. User and item ids overlap."""
    rng = np.random.default_rng(0)
    rows = [(user, 3 * i + user % 3) for user in range(120) for i in rng.choice(20, 7, replace=False)]
    return pd.DataFrame(rows, columns=["user", "item"])


PURCHASES = make_purchases()


@pytest.fixture(scope="module")
def shop():
    graph = hiergraph.Graph(PURCHASES, sides=2)
    return graph, hiergraph.LinkPredictor(**QUICK).fit(graph)


@pytest.fixture(scope="module")
def teams():
    graph = hiergraph.Graph(EDGES, {"id": range(240), "label": BLOCK, "x": FEATURE})
    return graph, hiergraph.NodeClassifier(encoder="sage", **QUICK).fit(graph)


def list_pairs(records):
    return [row[:2] for row in records.tolist()]


@pytest.mark.parametrize(
    "request_options",
    [
        {"for_": [17, 3], "top": 4},
        {"top": 2},
        {"top_overall": 5},
        {"pairs": [(1, 4), (2, 3)]},
        {"resolution": 3},
    ],
)
def test_a_bound_link_model_returns_the_rows_of_predict(shop, request_options):
    graph, model = shop
    assert (
        model.bind(graph).predict(**request_options).tolist()
        == model.predict(graph, **request_options).tolist()
    )


def test_added_edges_give_nearly_the_lists_of_a_new_binding(shop):
    graph, model = shop
    bound = model.bind(graph)
    best = bound.predict(for_=[0], top=1)["target"][0]
    added = pd.DataFrame({"item": [1, 4, 7, 500, best], "user": [900, 900, 900, 900, 0]})
    bound.add_edges(added)
    assert bound.ids[-2:].tolist() == [900, 500]
    assert best not in bound.predict(for_=[0], top=60)["target"]
    assert bound.predict([(900, 500)]).tolist() == [1]
    targets = bound.predict(for_=[900])["target"]
    assert set(targets % 3) == {1}
    fresh = model.bind(hiergraph.Graph(pd.concat([PURCHASES, added]), sides=2))
    assert len(set(targets) & set(fresh.predict(for_=[900])["target"])) >= 7
    with pytest.raises(hiergraph.InputError, match="no node '900'"):
        model.predict(graph, for_=[900])


def test_readers_see_whole_batches_while_a_writer_adds_them(shop):
    graph, model = shop
    bound = model.bind(graph)
    missing = list_pairs(bound.predict(for_=[0], top=20))

    def read_batches(_):
        is_known = (bound.predict(missing) == 1).reshape(-1, 2)
        return (is_known[:, 0] == is_known[:, 1]).all() and len(bound.predict(for_=[1])) == 10

    with ThreadPoolExecutor(3) as pool:
        results = pool.map(read_batches, range(100))
        for start in range(0, 20, 2):
            bound.add_edges(missing[start : start + 2])
        assert all(results)
    assert (bound.predict(missing) == 1).all()


def test_invalid_rows_and_requests_change_nothing(shop):
    graph, model = shop
    named = hiergraph.Graph([(f"u{user}", f"i{item}") for user, item in PURCHASES.to_numpy()])
    bound = hiergraph.LinkPredictor(decoder="dot", **QUICK).fit(named).bind(named)
    with pytest.raises(hiergraph.InputError, match="from 'i3' to 'u1' does not fit"):
        bound.add_edges([("new", "i3"), ("i3", "u1")])
    bound.add_edges([])
    assert bound.ids.tolist() == named.ids.tolist()
    with pytest.raises(TypeError, match=r"pass it to bind\(\)"):
        bound.predict(sides=1)
    with pytest.raises(hiergraph.InputError, match="option of a request"):
        model.bind(graph, for_=[1])
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(bound)


def test_node_models_select_rows_by_id(teams):
    graph, model = teams
    bound, ids = model.bind(graph), [200, 7]
    probabilities = model.predict_proba(graph)
    assert np.array_equal(model.predict_proba(graph, for_=ids), probabilities[ids])
    assert np.array_equal(bound.predict_proba(for_=ids, rank=1), probabilities[ids])
    assert np.array_equal(bound.predict(), model.predict(graph))
    assert bound.predict(for_=ids, as_frame=True)["id"].tolist() == ids
    assert np.array_equal(bound.transform(for_=ids), model.transform(graph)[ids])
    assert (
        bound.transform(similar=3, for_=ids).tolist() == model.transform(graph, similar=3, for_=ids).tolist()
    )
    with pytest.raises(hiergraph.InputError, match="no node 'nobody'"):
        bound.predict(for_=["nobody"])


def test_a_node_model_predicts_for_added_nodes(teams):
    graph, model = teams
    bound, added = model.bind(graph), [(240, 100), (101, 240), (5, 6)]
    bound.add_edges(added)
    grown = hiergraph.Graph([*EDGES, *added], {"id": range(240), "label": BLOCK, "x": FEATURE})
    assert bound.ids.tolist() == grown.ids.tolist()
    assert bound.predict_proba() == pytest.approx(model.predict_proba(grown), abs=1e-4)


def test_typed_directed_edges_with_columns_are_added_as_they_are_read():
    rng = np.random.default_rng(0)
    edges = pd.DataFrame(
        {
            "source": [f"u{user}" for user in PURCHASES["user"]],
            "target": [f"i{item}" for item in PURCHASES["item"]],
        }
    ).assign(
        relation=rng.choice(["buys", "views"], 840),
        price=rng.normal(size=840),
        weight=rng.integers(1, 4, 840),
    )
    added = pd.DataFrame(
        [("u900", "i1", "buys", 0.5, 2), ("u900", "i4", "views", -1.0, 1), (*edges.iloc[0, :3], 0.0, 3)],
        columns=edges.columns,
    )

    def make_graph(rows):
        ids = sorted({*rows["source"], *rows["target"]})
        nodes = {
            "id": ids,
            "type": [v[0] for v in ids],
            "label": [int(v[1:]) % 3 if len(v) < 4 else None for v in ids],
        }
        return hiergraph.Graph(rows, nodes, directed=True)

    graph, grown = make_graph(edges), make_graph(pd.concat([edges, added]))
    model = hiergraph.NodeClassifier(encoder="sage", **QUICK).fit(graph)
    bound = model.bind(graph)
    bound.add_edges(added)
    ids = ["u900", "u0", "i1"]
    assert bound.predict_proba(for_=ids) == pytest.approx(model.predict_proba(grown, for_=ids), abs=1e-4)
    with pytest.raises(hiergraph.InputError, match="no relation 'likes'; it has 'buys', 'views'"):
        bound.add_edges(added.assign(relation="likes"))
    with pytest.raises(hiergraph.InputError, match="several relations"):
        bound.add_edges([("u1", "i1")])


def test_an_edge_model_predicts_for_added_rows():
    edges = PURCHASES.assign(price=np.arange(840.0) % 7, label=PURCHASES["item"] % 2)
    added = pd.DataFrame({"user": [3, 900], "item": [59, 0], "price": [1.0, 2.0]})
    graph = hiergraph.Graph(edges, sides=2, edge_label="label")
    model = hiergraph.EdgeClassifier(no_baselines=True).fit(graph)
    bound = model.bind(graph)
    assert np.array_equal(bound.predict_proba(for_=[1]), model.predict_proba(graph)[7:14])
    bound.add_edges(added)
    rows = bound.predict(as_frame=True)
    assert rows[["source", "target", "label"]].tail(2).to_numpy().tolist() == [[3, 59, 1], [900, 0, 0]]


def test_a_graph_model_selects_graphs():
    shapes = hiergraph.read("example:shapes")
    model = hiergraph.GraphClassifier(epochs=1, no_baselines=True).fit(shapes)
    bound = model.bind(shapes)
    assert np.array_equal(
        bound.predict_proba(for_=shapes.graph_ids[[5, 2]]), model.predict_proba(shapes)[[5, 2]]
    )
    with pytest.raises(hiergraph.InputError, match="multi-graph"):
        bound.add_edges([(0, 1)])


NAMED = pd.DataFrame(
    {"user": "u" + PURCHASES["user"].astype(str), "item": "i" + PURCHASES["item"].astype(str)}
)
DAYS = pd.date_range("2020-01-01", periods=len(NAMED))


@pytest.fixture(scope="module")
def link_model():
    return hiergraph.LinkPredictor(**QUICK).fit(NAMED)


@pytest.fixture(scope="module")
def timed_model():
    return hiergraph.LinkPredictor(time="ts", **QUICK).fit(NAMED.assign(ts=range(len(NAMED))))


def assert_equals_new_binding(model, edges, added, nodes=None):
    bound = model.bind(hiergraph.Graph(edges, nodes))
    bound.add_edges(added)
    expected = model.bind(hiergraph.Graph(pd.concat([edges, added], ignore_index=True), nodes))
    assert sorted(bound.ids) == sorted(expected.ids)
    assert repr(bound) == repr(expected)  # which has the edge count


@pytest.mark.parametrize("column", ["label", "edge"])
@pytest.mark.parametrize("values", [[1], [1, 1, 1, 0], None])
def test_an_added_row_labelled_0_is_a_non_edge(link_model, column, values):
    edges = NAMED.assign(**{column: np.resize(values, len(NAMED))}) if values else NAMED
    assert_equals_new_binding(
        link_model, edges, pd.DataFrame({"user": ["u900"], "item": ["i0"], column: [0]})
    )


@pytest.mark.parametrize("item", ["NA", "N/A", ""])
def test_the_graph_decides_which_added_ids_are_missing(link_model, item):
    assert_equals_new_binding(link_model, NAMED, pd.DataFrame({"user": ["u900"], "item": [item]}))


def test_an_edge_can_be_added_to_the_node_na(link_model):
    edges = pd.concat([NAMED, pd.DataFrame({"user": ["u1"], "item": ["NA"]})], ignore_index=True)
    added = pd.DataFrame({"user": "u2", "item": ["NA", "i100", "i101"]})
    assert_equals_new_binding(link_model, edges, added, {"id": ["NA"], "side": ["target"]})


def test_added_weights_that_cannot_be_applied_are_errors(link_model):
    with pytest.raises(hiergraph.InputError, match="the graph has no weights"):
        link_model.bind(NAMED).add_edges([("u900", "i0", 5)])
    with pytest.raises(hiergraph.InputError, match="`min_weight` 3"):
        link_model.bind(hiergraph.Graph(NAMED.assign(weight=4), min_weight=3)).add_edges([("u900", "i0", 2)])


def test_added_times_are_read_like_those_of_the_graph(timed_model, tmp_path):
    bound = timed_model.bind(NAMED.assign(ts=DAYS.strftime("%d/%m/%Y")))
    bound.add_edges([("u900", "i0", "01/08/2022")])
    (tmp_path / "rows.csv").write_text("u901,i0,02/08/2022\nu901,i3,03/08/2022\n")
    bound.add_edges(tmp_path / "rows.csv")
    bound.add_edges(pd.DataFrame({"user": ["u902"], "item": ["i0"], "ts": [np.nan]}))
    assert bound.ids[-3:].tolist() == ["u900", "u901", "u902"]
    assert len(bound.predict(for_=["u900"], as_of="2022-08-02")) == 10
    with pytest.raises(hiergraph.InputError, match="no node 'u900'"):
        bound.predict(for_=["u900"], as_of="2022-07-31")
    with pytest.raises(hiergraph.InputError, match="another scale"):
        bound.add_edges([("u903", "i0", 5)])


def test_a_binding_with_as_of_rejects_later_times(timed_model):
    edges = NAMED.assign(ts=range(len(NAMED)))
    bound = timed_model.bind(edges, as_of=800)
    assert bound.predict(as_of=780).tolist() == timed_model.predict(edges, as_of=780).tolist()
    with pytest.raises(hiergraph.InputError, match="is later than `as_of` '800'"):
        bound.predict(as_of=820)
    with pytest.raises(hiergraph.InputError, match="not before `as_of` '800'"):
        bound.add_edges([("u900", "i0", 800)])
    bound.add_edges([("u900", "i0", 799)])
    assert bound.ids[-1] == "u900"


def test_integer_ids_remain_integers_after_a_string_id_is_added(shop):
    graph, model = shop
    bound = model.bind(graph)
    bound.add_edges([("new", 0)])
    assert bound.ids.tolist() == [*graph.ids.tolist(), "new"]


def test_errors_use_the_line_of_the_batch_and_python_keywords():
    edges = PURCHASES.assign(price=np.arange(840.0) % 7, label=PURCHASES["item"] % 2)
    graph = hiergraph.Graph(edges, sides=2, edge_label="label")
    bound = hiergraph.EdgeClassifier(no_baselines=True).fit(graph).bind(graph)
    with pytest.raises(hiergraph.InputError, match="line 2, column 'price'"):
        bound.add_edges(pd.DataFrame({"user": [9, 3], "item": [59, 0], "price": ["1", "zz"]}))
    with pytest.raises(hiergraph.InputError, match="`top` cannot be"):
        bound.predict(top=10**12)
