"""Graph.from_tables."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hiergraph as hg

QUICK = {"preset": "paper", "epochs": 5, "no_baselines": True}


@pytest.fixture
def tables():
    random = np.random.default_rng(0)
    users = pd.DataFrame({"plan": random.choice(["a", "b"], 40), "age": random.integers(20, 60, 40)})
    payments = pd.DataFrame(
        {
            "sender_id": random.integers(40, size=300),
            "receiver_id": random.integers(40, size=300).astype(float),
            "date": pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + pd.to_timedelta(range(300), "h"),
            "amount": random.normal(size=300).round(2),
        }
    )
    return {"users": users.rename_axis("user_id"), "payments": payments.assign(fraud=payments["amount"] > 0)}


def test_frames_read_as_their_files_do(tables, tmp_path):
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=name == "users")
    graph = hg.Graph.from_tables(tables, time="date")
    assert graph.schema["tables"]["payments"]["foreign_keys"] == {
        "receiver_id": "users",
        "sender_id": "users",
    }
    expected = hg.read(tmp_path, time="date").inspect()
    arrow_tables = tables | {"payments": pa.table(tables["payments"])}
    for other in (graph, pickle.loads(pickle.dumps(graph)), hg.Graph.from_tables(arrow_tables, time="date")):
        assert other.inspect() | {"seconds": 0} == expected | {"seconds": 0}


def test_a_schema_may_be_a_dictionary(tables):
    graph = hg.Graph.from_tables(
        tables, schema={"tables": {"payments": {"foreign_keys": {"sender_id": None}}}}
    )
    assert list(graph.schema["tables"]["payments"]["foreign_keys"]) == ["receiver_id"]
    assert hg.Graph.from_tables(tables, schema=graph.schema).schema == graph.schema
    assert hg.Graph([(0, 1)]).schema is None
    with pytest.raises(TypeError, match="dictionary from table names"):
        hg.Graph.from_tables(tables["users"])


def test_node_labels_from_a_column_or_a_series(tables, tmp_path):
    graph = hg.Graph.from_tables(tables)
    model = hg.NodeClassifier(label="plan", **QUICK).fit(graph)
    expected = model.predict(graph)
    assert len(expected) == len(tables["users"])
    model.save(tmp_path / "m.hg")
    assert list(hg.load(tmp_path / "m.hg").predict(graph)) == list(expected)
    labels = tables["users"].pop("plan")
    graph = hg.Graph.from_tables(tables)
    assert list(hg.NodeClassifier(**QUICK).fit(graph, labels).predict(graph)) == list(expected)
    with pytest.raises(hg.InputError, match="labels of a database"):
        hg.Graph.from_tables(tables, labels=list(labels))


def test_edge_labels(tables):
    graph = hg.Graph.from_tables(tables)
    model = hg.EdgeClassifier(label="fraud", time="date", no_baselines=True).fit(graph)
    assert np.mean(model.predict(graph) == tables["payments"]["fraud"]) > 0.9
    assert list(model.predict(graph, as_frame=True)["source"]) == list(tables["payments"]["sender_id"])
