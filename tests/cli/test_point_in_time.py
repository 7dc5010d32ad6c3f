"""`train nodes` with dated labels, and predictions as of a time."""

import numpy as np
import pandas as pd
import pytest
from reports import results

START = pd.Timestamp("2023-01-01")
DATED = ("--time", "date", "--labels", "labels.csv")


def to_dates(days):
    return START + pd.to_timedelta(days, unit="D")


def make_shop(seed=0, customer_count=120):
    """Returns tables and labels. A label says that the customer had an urgent ticket in the last 30 days."""
    random = np.random.default_rng(seed)
    signups = random.integers(0, 200, customer_count)

    def make_events(count, **columns):
        owners = random.integers(customer_count, size=count)
        days = signups[owners] + random.integers(0, 400, count)
        return pd.DataFrame({"customer_id": owners, "date": to_dates(days), **columns})

    orders = make_events(1500, order_id=range(1500), amount=random.lognormal(size=1500).round(2))
    tables = {
        "customers": pd.DataFrame(
            {
                "customer_id": range(customer_count),
                "date": to_dates(signups),
                "region": random.choice(list("NES"), customer_count),
            }
        ),
        "products": pd.DataFrame({"product_id": range(30), "price": random.normal(size=30).round(2)}),
        "orders": orders,
        "order_items": pd.DataFrame(
            {"order_id": random.integers(1500, size=2000), "product_id": random.integers(30, size=2000)}
        ),
        "tickets": make_events(1600, ticket_id=range(1600), priority=random.choice(["urgent", "low"], 1600)),
    }
    labels = pd.merge(
        tables["customers"][["customer_id"]],
        pd.DataFrame({"date": to_dates(np.arange(210, 400, 19))}),
        "cross",
    )
    pairs = labels.reset_index().merge(tables["tickets"].query("priority == 'urgent'"), on="customer_id")
    is_recent = (pairs.date_x - pairs.date_y).dt.days.between(1, 30)
    return tables, labels.assign(label=labels.index.isin(pairs["index"][is_recent]).astype(int))


def write_tables(hg, tables, labels=None, name="shop"):
    for table_name, table in tables.items():
        hg.write(f"{name}/{table_name}.csv", table.to_csv(index=False))
    if labels is not None:
        hg.write("labels.csv", labels.to_csv(index=False))
    return name


def train(hg, *options, data="shop"):
    return hg.json("train", "nodes", data, "-o", "m.hg", *options)


def predict(hg, data, *options):
    return [row["p_1"] for row in hg.rows("predict", "m.hg", data, *options)]


def remove_later_rows(tables, time):
    result = {name: table[table.date < time] if "date" in table else table for name, table in tables.items()}
    if "order_items" in tables:
        result["order_items"] = tables["order_items"][
            tables["order_items"].order_id.isin(result["orders"].order_id)
        ]
    return result


def shuffle_later_rows(tables, time, seed):
    """Permutes each column but the primary key among the rows at or after `time`."""
    random, result = np.random.default_rng(seed), {name: table.copy() for name, table in tables.items()}
    for name, table in result.items():
        is_later = table.date >= time if "date" in table else np.zeros(len(table), bool)
        for column in table.columns.drop(f"{name[:-1]}_id", errors="ignore"):
            table.loc[is_later, column] = random.permutation(table.loc[is_later, column].to_numpy(copy=True))
    return result


def test_a_recent_window_is_learned_and_the_baselines_cannot_see_it(hg):
    tables, labels = make_shop()
    summary = train(hg, *DATED, "--save-split", "split.csv", data=write_tables(hg, tables, labels))
    assert summary["test"]["auc"] > 0.95
    assert set(summary["baselines"]) == {"flat", "features_only", "past_labels", "boosted_trees"}
    assert max(summary["baselines"][name]["auc"] for name in ("features_only", "past_labels")) < 0.8
    split = pd.read_csv(hg.folder / "split.csv")
    assert list(split) == ["id", "time", "split"]
    assert split.groupby("time").split.nunique().max() == 1
    rows = hg.rows("predict", "m.hg", "shop", "--queries", "labels.csv")
    assert [(int(row["id"]), row["time"]) for row in rows] == list(
        zip(labels.customer_id, labels.date.astype(str), strict=True)
    )
    is_right = np.array([int(row["label"]) for row in rows]) == labels.label
    assert is_right[split.split == "test"].mean() == pytest.approx(summary["test"]["accuracy"])


@pytest.mark.parametrize(("seed", "options"), [(1, ()), (2, ("--label-horizon", "20d"))])
def test_later_rows_change_no_prediction(hg, seed, options):
    tables, labels = make_shop(seed)
    train(hg, *DATED, "--no-baselines", *options, data=write_tables(hg, tables, labels))
    for time in to_dates(np.random.default_rng(seed).integers(50, 450, 2)):
        queries = pd.DataFrame(
            {"customer_id": np.arange(360) % 120, "date": time - pd.to_timedelta(np.arange(360) % 7 * 9, "D")}
        )
        hg.write("queries.csv", queries.to_csv(index=False))
        expected = predict(hg, "shop", "--queries", "queries.csv")
        assert len(set(expected)) > 20
        for changed in (remove_later_rows(tables, time), shuffle_later_rows(tables, time, seed)):
            assert (
                predict(hg, write_tables(hg, changed, name="changed"), "--queries", "queries.csv") == expected
            )


def test_rows_after_the_validation_period_leave_no_trace_in_training(hg):
    tables, labels = make_shop(3)
    time = labels.date.max()
    outputs = []
    for changed in (tables, shuffle_later_rows(tables, time, 0)):
        train(hg, *DATED, "--no-baselines", data=write_tables(hg, changed, labels))
        outputs.append(predict(hg, "shop", "--queries", "labels.csv"))
        labels.loc[labels.date == time, "label"] ^= 1
    assert outputs[0] == outputs[1]


def test_a_row_at_the_query_time_is_hidden_and_time_zones_count(hg):
    tables, labels = make_shop()
    train(hg, *DATED, "--no-baselines", data=write_tables(hg, tables, labels))
    tables["tickets"] = pd.DataFrame(
        {
            "customer_id": [500],
            "date": ["2023-10-01T12:00:00+02:00"],
            "ticket_id": [1],
            "priority": ["urgent"],
        }
    )
    tables["customers"].loc[500] = (500, START, "N")  # a customer that training did not have
    times = ["2023-10-01T10:00:00Z", "2023-10-01T10:00:01Z"]
    hg.write("queries.csv", [("customer_id", "date"), *((500, time) for time in times), (999, times[1])])
    before, after, unknown = map(
        float, predict(hg, write_tables(hg, tables, name="new"), "--queries", "queries.csv")
    )
    assert after > before + 0.2
    assert unknown < 0.5


def test_as_of_lists_the_entities_that_exist(hg):
    tables, labels = make_shop()
    train(hg, *DATED, "--no-baselines", data=write_tables(hg, tables, labels))
    rows = hg.rows("predict", "m.hg", "shop", "--as-of", "2023-05-01")
    customers = tables["customers"].query("date < '2023-05-01'")
    assert [int(row["id"]) for row in rows] == list(customers.customer_id)
    hg.write("queries.csv", customers[["customer_id"]].assign(date="2023-05-01").to_csv(index=False))
    assert hg.rows("predict", "m.hg", "shop", "--queries", "queries.csv") == rows
    assert len(hg.rows("predict", "m.hg", "shop")) == len(tables["customers"])
    assert "another scale" in hg.error("predict", "m.hg", "shop", "--as-of", "2023")
    assert "--as-of cannot be" in hg.error("predict", "m.hg", "shop", "--as-of", "soon")
    assert "--as-of" in hg.error(
        "predict", "m.hg", "shop", "--as-of", "2023-05-01", "--queries", "queries.csv"
    )
    hg.run("report", "m.hg", "shop", "-o", "report.html")
    assert (
        sum(
            period["rows"]
            for period in results((hg.folder / "report.html").read_text())["diagnosis"]["over_time"]
        )
        == 120
    )


def test_past_labels_are_input_only_after_their_horizon(hg):
    tables, labels = make_shop()
    labels["label"] = np.random.default_rng(0).integers(2, size=120)[labels.customer_id]
    # Without a history, nothing else identifies a customer.
    write_tables(
        hg, {"customers": tables["customers"][["customer_id"]], "orders": tables["orders"][:5]}, labels
    )
    assert train(hg, *DATED, "--no-baselines")["test"]["auc"] < 0.65
    assert "so long" in hg.error("train", "nodes", "shop", *DATED, "--label-horizon", "500d")
    assert train(hg, *DATED, "--no-baselines", "--label-horizon", "10d")["test"]["auc"] > 0.99
    expected = predict(hg, "shop", "--queries", "labels.csv")
    assert predict(hg, "shop", "--labels", "labels.csv") == expected  # the model has stored them
    assert "needs a unit" in hg.error("train", "nodes", "shop", *DATED, "--label-horizon", "30")


def test_a_label_column_is_predicted_at_the_time_of_its_row(hg):
    tables, _ = make_shop(4)
    orders = tables["orders"]
    regions = tables["customers"].region[orders.customer_id].to_numpy()
    orders["fraud"] = ((orders.amount > 1) & (regions != "N")).astype(int)
    options = ("--time", "date", "--label", "fraud", "--no-baselines")
    assert train(hg, *options, data=write_tables(hg, tables))["test"]["auc"] > 0.97
    time = to_dates(300)
    expected = np.array(predict(hg, "shop"))[orders.date < time]
    assert predict(hg, write_tables(hg, remove_later_rows(tables, time), name="early")) == list(expected)


def test_dated_labels_on_a_graph(hg):
    tables, labels = make_shop()
    tickets = tables["tickets"]
    edges = pd.DataFrame(
        {
            "source": tickets.customer_id,
            "target": "agent" + (tickets.index % 9).astype(str),
            "date": tickets.date,
            "priority": tickets.priority,
        }
    )
    write_tables(hg, {"edges": edges}, labels.rename(columns={"customer_id": "id"}), "graph")
    assert train(hg, *DATED, "--no-baselines", data="graph")["test"]["auc"] > 0.95
    write_tables(hg, remove_later_rows({"edges": edges}, labels.date.max()), name="early")
    assert predict(hg, "early", "--queries", "labels.csv") == predict(hg, "graph", "--queries", "labels.csv")


def test_bad_dated_labels_are_refused(hg):
    tables, labels = make_shop()
    write_tables(hg, tables, labels)
    assert "--encoder does not apply" in hg.error("train", "nodes", "shop", *DATED, "--encoder", "gat")
    assert "--label-horizon cannot be" in hg.error("train", "nodes", "shop", *DATED, "--label-horizon", "1m")
    write_tables(hg, {}, labels.assign(date=labels.date.mask(labels.index == 3)))
    assert "line 5, column 'date': the time is missing" in hg.error("train", "nodes", "shop", *DATED)
    write_tables(hg, {}, labels.assign(date=labels.date.dt.year))
    assert "another scale" in hg.error("train", "nodes", "shop", *DATED)


def test_labels_that_are_unknown_at_the_test_period_are_not_trained_on(hg):
    tables, labels = make_shop()
    options = (*DATED, "--no-baselines", "--label-horizon", "45d")
    expected = train(hg, *options, data=write_tables(hg, tables, labels))
    labels.loc[(labels.date.max() - labels.date).dt.days.between(1, 44), "label"] ^= 1
    assert train(hg, *options, data=write_tables(hg, {}, labels))["test"] == expected["test"]
    assert expected["split"]["validation"] >= 120


def test_a_row_that_is_dated_before_its_parent_does_not_leak(hg):
    tables, _ = make_shop()
    orders = tables["orders"]
    orders["date"] += pd.Timedelta(hours=12)
    orders["fraud"] = np.random.default_rng(0).integers(2, size=len(orders))
    reviews = orders.query("fraud == 1")[["order_id", "date"]].assign(date=lambda table: table.date.dt.date)
    write_tables(hg, {"orders": orders.drop(columns="customer_id"), "reviews": reviews})
    assert train(hg, "--time", "date", "--label", "fraud", "--no-baselines")["test"]["auc"] < 0.85


def test_query_tables_as_users_save_them(hg):
    tables, labels = make_shop()
    in_milliseconds = {
        name: table.assign(date=table.date.astype("datetime64[ms]").astype(int)) if "date" in table else table
        for name, table in tables.items()
    }
    train(hg, *DATED, "--no-baselines", data=write_tables(hg, in_milliseconds, labels))
    expected = predict(hg, write_tables(hg, tables, name="dates"), "--as-of", "2023-11-01", "--for", "50")
    for text in (",cust,date\n1,50,2023-11-01\n", "customer_id,as_of\n50,1698796800\n"):
        assert predict(hg, "shop", "--queries", hg.write("queries.csv", text)) == expected
    assert predict(hg, "shop", "--queries", hg.write("queries.csv", "customer_id,date\n")) == []
    assert "no column of times" in hg.error(
        "predict", "m.hg", "shop", "--queries", hg.write("ids.csv", "customer_id\n50\n")
    )
    assert "'IST' is unknown" in hg.error("predict", "m.hg", "shop", "--as-of", "2023-11-01 05:30:00 IST")


@pytest.mark.parametrize("task", [("edges", "--label", "priority"), ("links", "--relation", "tickets")])
def test_as_of_hides_later_rows_from_models_of_edges_and_links(hg, task):
    tables, _ = make_shop()
    tables = {name: tables[name] for name in ("customers", "products", "tickets")}
    tables["tickets"]["product_id"] = np.random.default_rng(0).integers(30, size=1600)
    hg.run(
        "train",
        task[0],
        write_tables(hg, tables),
        *task[1:],
        "--time",
        "date",
        "--no-baselines",
        "-o",
        "m.hg",
    )
    for time in to_dates([150, 333]):
        expected = hg.rows("predict", "m.hg", "shop", "--as-of", time)
        assert len(expected) > 50
        for changed in (remove_later_rows(tables, time), shuffle_later_rows(tables, time, 0)):
            assert (
                hg.rows("predict", "m.hg", write_tables(hg, changed, name="changed"), "--as-of", time)
                == expected
            )
    assert "--label-horizon is not an option" in hg.error(
        "train", task[0], "shop", *task[1:], "--label-horizon", "1d"
    )
