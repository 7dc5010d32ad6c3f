"""Training on a database, for the nodes of one table and for a table of edges."""

import datetime
import random

import pytest
from databases import delete_rows_from, format_time, make_shop, shuffle_rows_from, write_directory

EDGE_OPTIONS = ("--label", "returned", "--time", "date", "--no-baselines", "-o", "m.hg")
NODE_OPTIONS = ("--preset", "paper", "--epochs", "5", "--no-baselines", "-o", "m.hg")


def predict_orders(hg, shop, end_time="9"):
    """Returns the prediction for each order before `end_time`, by its id."""
    rows = hg.rows("predict", "m.hg", write_directory(hg, shop, "other"), "--probabilities")
    pairs = zip(shop["orders"], rows, strict=True)
    return {order["order_id"]: row for order, row in pairs if order["date"] < end_time}


def shuffle_order(database):
    return {name: random.Random(0).sample(table, len(table)) for name, table in database.items()}


def test_a_model_of_nodes_keeps_its_schema_for_a_database_that_inference_would_read_otherwise(hg):
    shop = make_shop(order_count=120)
    hg.run("train", "nodes", write_directory(hg, shop), "--label", "region", *NODE_OPTIONS)
    rows = hg.rows("predict", "m.hg", "db")
    assert [int(row["id"]) for row in rows] == [row["customer_id"] for row in shop["customers"]]
    tickets = [row | {"customer_id": "unknown"} for row in shop["tickets"]]
    later = write_directory(hg, shop | {"orders": [], "tickets": tickets, "notes": [{"id": 1}] * 2}, "later")
    assert "duplicate value" in hg.error("inspect", later)
    assert len(hg.rows("predict", "m.hg", later)) == len(rows)
    hg.write("later/orders.csv", "")
    assert "orders.csv is empty" in hg.error("predict", "m.hg", later)
    (hg.folder / "later/orders.csv").unlink()
    assert "the schema has the table 'orders'" in hg.error("predict", "m.hg", later)
    assert "trained on a database" in hg.error("predict", "m.hg", "db/orders.csv")


def test_a_label_table_and_any_row_order_give_the_same_model(hg):
    shop = make_shop(order_count=120)
    hg.run("train", "nodes", write_directory(hg, shop), "--label", "region", *NODE_OPTIONS)
    expected = sorted(map(str, hg.rows("predict", "m.hg", "db")))
    hg.write(
        "labels.csv",
        [("region", "customerId"), *((r.pop("region"), r["customer_id"]) for r in shop["customers"])],
    )
    options = (write_directory(hg, shuffle_order(shop)), "--labels", "labels.csv")
    hg.run("train", "nodes", *options, *NODE_OPTIONS)
    assert sorted(map(str, hg.rows("predict", "m.hg", *options))) == expected
    assert {row["type"] for row in hg.rows("predict", "m.hg", "db", "--rank", "north")} == {"customers"}


def test_edges_learn_from_the_earlier_rows_of_another_table(hg):
    shop = make_shop(order_count=1500, customer_count=200)
    summary = hg.json("train", "edges", write_directory(hg, shop), *EDGE_OPTIONS, "--label-input", "none")
    assert summary["test"]["auc"] > 0.8
    rows = list(predict_orders(hg, shop).values())
    assert [(int(r["source"]), int(r["target"])) for r in rows] == [
        (order["customer_id"], order["product_id"]) for order in shop["orders"]
    ]
    hg.write("pairs.csv", [("customer_id", "product_id", "date"), (3, 3, format_time(900))])
    (row,) = hg.rows("predict", "m.hg", "db", "--pairs", "pairs.csv")
    assert (row["source_type"], row["target_type"]) == ("customers", "products")


@pytest.mark.parametrize("seed", range(3))
def test_no_row_at_or_after_a_time_changes_an_earlier_edge(hg, seed):
    shop = make_shop(seed, order_count=900, customer_count=150)
    for order in shop["orders"]:  # so that the trees use the customers' columns
        order["returned"] ^= shop["customers"][order["customer_id"] - 1]["score"] > 0
    hg.run("train", "edges", write_directory(hg, shop), *EDGE_OPTIONS)
    signups = {row["customer_id"]: row["signup_date"] for row in shop["customers"]}
    early_orders = [row for row in shop["orders"] if row["date"] < signups[row["customer_id"]]]
    last_early_signup = max(signups[row["customer_id"]] for row in early_orders)
    for time in (last_early_signup, format_time(random.Random(seed).randrange(1200, 1900))):
        expected = predict_orders(hg, shop, time)
        assert len({row["p_1"] for row in expected.values()}) > 20
        assert predict_orders(hg, delete_rows_from(shop, time), time) == expected
        assert predict_orders(hg, shuffle_order(shuffle_rows_from(shop, time, seed)), time) == expected


def test_zones_and_epoch_times_give_the_same_predictions(hg):
    shop = make_shop()
    hg.run("train", "edges", write_directory(hg, shop), *EDGE_OPTIONS)
    expected = predict_orders(hg, shop)
    zone = datetime.timezone(datetime.timedelta(hours=9))
    for convert_time in (
        lambda time: time.astimezone(zone).isoformat(),
        lambda time: 1000 * int(time.timestamp()),
    ):
        tickets = [
            row | {"created_at": convert_time(datetime.datetime.fromisoformat(row["created_at"] + "+00:00"))}
            for row in shop["tickets"]
        ]
        assert predict_orders(hg, shop | {"tickets": tickets}) == expected


def test_the_endpoints_must_be_clear(hg):
    shop = make_shop(order_count=120)
    shop["stores"] = [{"id": 1}, {"id": 2}]
    shop["orders"] = [row | {"store_id": row["order_id"] % 2 + 1} for row in shop["orders"]]
    database = write_directory(hg, shop)
    assert "'customer_id', 'product_id', 'store_id'" in hg.error("train", "edges", database, *EDGE_OPTIONS)
    options = ("--edge-label", "returned", "--source", "store_id", "--target", "orders.customer_id")
    assert hg.json("inspect", database, *options)["relations"] == [
        {"name": "orders", "edges": 120, "source_type": "stores", "target_type": "customers"}
    ]
    hg.write("db/tickets.csv", "id,parent_id,customer_id,topic\n1,,1,a\n2,1,1,b\n")
    assert "1 foreign key to other tables" in hg.error("train", "edges", database, "--label", "topic")
    assert "--relation" in hg.error("train", "links", database)
    assert "must name a table" in hg.error("train", "links", database, "--relation", "purchases")


def test_links_between_the_tables_that_a_table_references(hg):
    database = write_directory(hg, make_shop(order_count=300))
    hg.run("train", "links", database, "--relation", "orders", "--time", "date", *NODE_OPTIONS)
    rows = hg.rows("predict", "m.hg", database, "--top", "2")
    assert {(row["source_type"], row["target_type"]) for row in rows} == {("customers", "products")}
