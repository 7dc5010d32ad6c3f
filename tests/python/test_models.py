import _thread
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from graphs import blocks
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import check_is_fitted

import hiergraph

QUICK = {"epochs": 30, "no_baselines": True}
EDGES, BLOCK, FEATURE = blocks()


@pytest.fixture(scope="module")
def graph():
    return hiergraph.Graph(EDGES, {"id": range(240), "label": 10 * BLOCK, "x": FEATURE})


@pytest.fixture(scope="module")
def model(graph):
    return hiergraph.NodeClassifier(**QUICK).fit(graph)


def test_probabilities_follow_the_classes(graph, model):
    probabilities = model.predict_proba(graph)
    assert model.classes_.tolist() == [0, 10, 20]
    assert np.array_equal(model.classes_[probabilities.argmax(1)], model.predict(graph))
    assert model.score(graph) == pytest.approx(np.mean(model.predict(graph) == 10 * BLOCK))
    assert model.score(graph) > 0.9 > model.score(graph, 10 * BLOCK[::-1])
    assert list(model.predict(graph, as_frame=True)) == ["id", "label", "probability", "known"]
    assert set(model.used_split()["split"]) == {"train", "val", "test"}


def test_the_habits_of_scikit_learn(graph, model):
    copy = clone(model)
    assert repr(copy) == "NodeClassifier(epochs=30, no_baselines=True)"
    assert is_classifier(copy)
    check_is_fitted(model)
    with pytest.raises(hiergraph.NotFittedError):
        copy.predict(graph)
    assert copy.set_params(width=np.int64(8)).fit(graph).transform(graph).shape == (240, 8)
    back = pickle.loads(pickle.dumps(model))
    assert back.metrics_ == model.metrics_
    assert np.array_equal(back.predict_proba(graph), model.predict_proba(graph))


def test_kinds_of_label(graph):
    several = hiergraph.NodeClassifier(**QUICK).fit(graph, [["a", "b"] if y else ["c"] for y in BLOCK])
    assert np.mean(several.predict(graph) == np.c_[BLOCK > 0, BLOCK > 0, BLOCK == 0]) > 0.9
    amounts = hiergraph.NodeRegressor(no_baselines=True).fit(graph, 1000 * FEATURE)
    assert amounts.score(graph, 1000 * FEATURE) > 0.95
    with pytest.raises(ValueError, match="use NodeRegressor"):
        hiergraph.NodeClassifier().fit(graph, FEATURE)
    digits = hiergraph.NodeClassifier(**QUICK).fit(graph, BLOCK.astype(str))
    assert digits.classes_.tolist() == ["0", "1", "2"]


def test_ranked_results_stay_in_the_order_of_the_ids(graph):
    known = {v: "fraud" for v in range(80, 160, 3)}
    model = hiergraph.NodeClassifier(positive="fraud", **QUICK).fit(graph, known)
    assert (
        model.predict_proba(graph)[BLOCK == 1, 1].mean()
        > 3 * model.predict_proba(graph)[BLOCK != 1, 1].mean()
    )


def test_a_models_reading_options_apply_to_any_graph():
    nodes = pd.DataFrame({"id": range(240), "team": BLOCK, "x": FEATURE})
    plain = hiergraph.Graph(EDGES, nodes)
    model = hiergraph.NodeClassifier(label="team", directed=True, **QUICK).fit(plain)
    read_so = hiergraph.Graph(EDGES, nodes, label="team", directed=True)
    assert model.metrics_["data"]["features"] == 5
    assert np.array_equal(model.predict_proba(plain), model.predict_proba(read_so))


def test_links_by_the_users_ids():
    edges = pd.DataFrame([(f"u,{v}", u % 50) for v, u in EDGES], columns=["user", "item"])
    held_out = edges[:40].set_axis(["source", "target"], axis=1)
    model = hiergraph.LinkPredictor(test_edges=held_out, epochs=3, no_baselines=True).fit(edges)
    assert model.metrics_["split"]["test"] == len(held_out.drop_duplicates())
    offers = model.predict(edges, top=2, for_=["u,1", "u,7"])
    assert offers["source"].tolist() == ["u,1", "u,1", "u,7", "u,7"]
    assert offers["target"].dtype.kind == "i"
    pairs = offers[["source", "target"]]
    assert model.predict(edges, pairs) == pytest.approx(offers["score"])
    assert model.score(edges, pairs[:2], [True, False]) == 1


def test_a_hierarchy_from_a_frame(graph):
    levels = hiergraph.communities(graph, hierarchy=pd.DataFrame({"id": range(240), "team": BLOCK}))
    assert np.array_equal(levels, BLOCK[:, None])


def test_a_checkpoint_knows_data_in_memory_by_its_content(graph, model, tmp_path):
    resumable = hiergraph.NodeClassifier(**QUICK, checkpoint=tmp_path)
    for _ in range(2):
        assert np.array_equal(resumable.fit(graph).predict_proba(graph), model.predict_proba(graph))
    with pytest.raises(hiergraph.InputError, match="other features"):
        resumable.fit(hiergraph.Graph(EDGES, {"id": range(240), "label": 10 * BLOCK, "x": -FEATURE}))
    with pytest.raises(hiergraph.InputError, match="`hierarchy` unset, not a table"):
        resumable.set_params(hierarchy=pd.DataFrame({"id": range(240), "group": BLOCK})).fit(graph)


def test_threads_share_one_model(graph, model):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: model.predict_proba(graph), range(16)))
    assert all(np.array_equal(result, results[0]) for result in results)


def test_training_releases_the_gil_and_stops_on_ctrl_c(graph):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        hiergraph.NodeClassifier(epochs=1_000_000, patience=0).fit(graph)


def train_again(graph):
    return hiergraph.NodeClassifier(**QUICK).fit(graph).predict_proba(graph)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_training_works_after_fork(graph, model):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(train_again, [graph]).get(120), model.predict_proba(graph))


def test_progress_and_notices(graph, capsys, caplog):
    hiergraph.NodeClassifier(
        preset="paper", epochs=5000, patience=0, width=64, no_baselines=True, progress=True
    ).fit(graph)
    assert "%  training" in capsys.readouterr().err
    assert "read as 3 classes" in caplog.text


def test_only_numpy_is_imported():
    code = "import sys, hiergraph; print({'pandas', 'scipy', 'sklearn', 'networkx'} & set(sys.modules))"
    folder = hiergraph.__path__[0] + "/.."
    assert subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True) == "set()\n"


@pytest.mark.parametrize("form", [np.array, list])
def test_a_matrix_of_labels_keeps_its_columns(graph, form):
    y = np.c_[BLOCK == 0, BLOCK > 5, BLOCK == 1].astype(int)
    model = hiergraph.NodeClassifier(**QUICK).fit(graph, form(y.tolist()))
    assert model.classes_.tolist() == [0, 1, 2]
    assert np.mean(model.predict(graph) == y) > 0.9


def test_a_report_is_of_the_last_fit_unless_it_is_given_a_graph(hg):
    model = hiergraph.NodeClassifier(epochs=2, preset="paper").fit("example:company")
    model.save(hg.folder / "m.hg")
    page = hg.run("report", "m.hg", "example:company").stdout
    assert model.report(output=hg.folder / "r.html").html == (hg.folder / "r.html").read_text() == page
    for restored in (hiergraph.load(hg.folder / "m.hg"), pickle.loads(pickle.dumps(model))):
        assert restored.report("example:company").html == page
        with pytest.raises(ValueError, match="does not keep its graph"):
            restored.report()
    with pytest.raises(hiergraph.InputError, match=r"ends in \.html"):
        model.report().save(hg.folder / "r.csv")
    with pytest.raises(hiergraph.NotFittedError):
        hiergraph.Embedder().report()
