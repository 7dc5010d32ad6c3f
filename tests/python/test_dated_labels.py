"""Dated labels and queries as data frames."""

import numpy as np
import pandas as pd

import hiergraph as hg


def test_frames_of_labels_and_queries():
    random, start = np.random.default_rng(0), pd.Timestamp("2023-01-01")
    customers = pd.DataFrame({"customer_id": range(60), "plan": random.choice(["free", "paid"], 60)})
    orders = pd.DataFrame(
        {"customer_id": random.integers(60, size=300), "date": start + pd.to_timedelta(range(300), "D")}
    )
    labels = customers.merge(pd.DataFrame({"date": pd.date_range(start, periods=10, freq="30D")}), "cross")
    labels["churned"] = labels.pop("plan") == "free"
    shop = hg.Graph.from_tables({"customers": customers, "orders": orders}, labels=labels, time="date")
    model = hg.NodeClassifier(label_horizon=pd.Timedelta(days=30), no_baselines=True).fit(shop)
    assert model.score(shop) == 1
    assert list(model.predict(shop)) == list(labels.churned)
    queries = labels[["customer_id", "date"]][::-7]
    assert list(model.predict(shop, queries=queries)) == list(labels.churned[::-7])
    frame = model.predict_proba(shop, as_of=pd.Timestamp("2023-12-01"), as_frame=True)
    assert list(frame.id) == list(customers.customer_id)
