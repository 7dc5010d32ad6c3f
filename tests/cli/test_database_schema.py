"""The inference of a database's keys and time columns, and the schema file."""

import json

import pytest
from databases import make_shop, write_directory

TIME = ("--time", "date")


def write_tables(hg, **tables):
    """Each table is CSV text with spaces between its lines, or a list of rows."""
    for name, content in tables.items():
        hg.write(f"db/{name}.csv", content.replace(" ", "\n") + "\n" if isinstance(content, str) else content)
    return "db"


def read_tables(hg, *arguments):
    return {table["name"]: table for table in hg.json("inspect", *arguments)["schema"]["tables"]}


def read_references(hg, *arguments):
    return {
        f"{name}.{key['column']}": f"{key['table']}.{key['referenced_column']}"
        for name, table in read_tables(hg, *arguments).items()
        for key in table["foreign_keys"]
    }


def read_roles(hg, *arguments):
    return {f"{c['table']}.{c['name']}": c["role"] for c in hg.json("inspect", *arguments)["columns"]}


def make_entities(count):
    return [("id", "size"), *((i, i % 7) for i in range(1, count + 1))]


def write_schema(hg, **tables):
    return "--schema", hg.write("schema.json", json.dumps({"tables": tables}))


def test_a_shop_gets_its_keys_times_and_relations(hg):
    shop = make_shop()
    summary = hg.json("inspect", write_directory(hg, shop), *TIME)
    assert [
        (t["name"], t["primary_key"], t["time_column"], t["time_from"], t["rows_without_time"])
        for t in summary["schema"]["tables"]
    ] == [
        ("customers", "customer_id", "signup_date", [], 0),
        ("order_items", None, None, ["order_id"], 0),
        ("orders", "order_id", "date", [], 0),
        ("products", "product_id", None, [], 20),
        ("tickets", "id", "created_at", [], 0),
    ]
    assert [tuple(relation.values()) for relation in summary["relations"]] == [
        ("order_items.order_id", len(shop["order_items"]), "order_items", "orders"),
        ("orders.customer_id", 600, "orders", "customers"),
        ("orders.product_id", 600, "orders", "products"),
        ("tickets.customer_id", 100, "tickets", "customers"),
    ]
    features = {t["name"]: [column["name"] for column in t["columns"]] for t in summary["node_types"]}
    assert features["customers"] == ["birth_date", "region", "score"]
    assert features["orders"] == ["amount", "returned"]
    assert "orders.customer_id    customers.customer_id  100.0%" in hg.run("inspect", "db").stdout


def test_rel_f1(hg, public):
    tables = read_tables(hg, public / "temporal/rel-f1", *TIME)
    assert tables["qualifying"]["primary_key"] == "qualifyId"
    assert tables["drivers"]["time_column"] is None
    assert [key["table"] for key in tables["results"]["foreign_keys"]] == ["constructors", "drivers", "races"]
    assert sum(len(table["foreign_keys"]) for table in tables.values()) == 13


@pytest.mark.parametrize(
    ("table", "key", "column"),
    [
        ("categories", "id", "category_id"),
        ("people", "id", "personId"),
        ("addresses", "AddressID", "billing_address_id"),
        ("dim_customer", "customer_key", "customer_key"),
        ("Customers", "id", "customerid"),
        ("clients", "cust_id", "cust_id"),
        ("products", "sku", "sku"),
        ("teams", "id", "team"),
        ("users", "id", "created_by"),
        ("product_categories", "id", "category_id"),
    ],
)
def test_naming_conventions(hg, table, key, column):
    parent = [(key, "size"), *make_entities(12)[1:]]
    child = [("id", column, "amount"), *((i, i % 12 + 1, i % 5 + 1) for i in range(1, 60))]
    database = write_tables(hg, **{table: parent, "facts": child})
    assert read_references(hg, database) == {f"facts.{column}": f"{table}.{key}"}


def test_roles_and_self_references_are_found_by_their_values(hg):
    database = write_tables(
        hg,
        accounts=make_entities(40),
        employees=[("id", "manager_id"), *((i, f"{i // 4}.0" if i > 3 else "") for i in range(1, 16))],
        transfers=[
            ("id", "sender_id", "receiver_id", "status_id"),
            *((i, i % 40 + 1, i * 7 % 40 + 1, i % 3 + 1) for i in range(1, 200)),
        ],
    )
    assert read_references(hg, database) == {
        "employees.manager_id": "employees.id",
        "transfers.receiver_id": "accounts.id",
        "transfers.sender_id": "accounts.id",
    }
    assert read_roles(hg, database)["transfers.status_id"] == "feature"


def test_dangling_and_missing_values_are_counted(hg):
    database = write_tables(
        hg, users=make_entities(3), posts="id,user_id 1,1.0 2,2.0 3,9.0 4, 5,NULL 6,3 7,-1"
    )
    (key,) = read_tables(hg, database)["posts"]["foreign_keys"]
    assert (key["matched"], key["dangling"], key["missing"], key["match_rate"]) == (3, 1, 3, 0.75)
    assert "1 dangling value" in hg.run("inspect", database).stderr


def test_an_ambiguous_key_names_the_candidates_and_a_partial_schema_settles_it(hg):
    cars = [("id", "owner_id", "dealer_id"), *((i, i % 20 + 1, i % 3 + 1) for i in range(1, 70))]
    database = write_tables(
        hg, users=make_entities(20), companies=make_entities(20), dealers=make_entities(3), cars=cars
    )
    message = hg.error("inspect", database)
    assert "'owner_id' is an ambiguous key" in message
    assert "'companies.id', 'users.id'" in message
    references = read_references(
        hg, database, *write_schema(hg, cars={"foreign_keys": {"owner_id": "users"}})
    )
    assert references == {"cars.dealer_id": "dealers.id", "cars.owner_id": "users.id"}
    assert list(read_references(hg, database, "--ignore", "cars.owner_id")) == ["cars.dealer_id"]
    assert read_references(hg, database, *write_schema(hg, companies=None)) == references


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"users": "id,x 1,1 2,2 1.0,3"}, "lines 2 and 4: duplicate value '1' of the primary key 'id'"),
        ({"users": "id,x 1,1 ,2"}, "line 3: the primary key 'id' has no value"),
        ({"users": "id,x 1,1 Total,1"}, "row of totals"),
        ({"users": "id,x u1,1 u2,2"}, "no value of the column 'user_id' is in 'users.id'"),
        ({"users": "id,x 1,1 1.23457E+11,2"}, "rounded number"),
        ({"posts": "id,x 1,1 2,2"}, "no foreign key joins its tables 'posts', 'users'"),
    ],
)
def test_bad_keys(hg, tables, message):
    database = write_tables(hg, **{"users": "id,x 1,1 2,2", "posts": "id,user_id 1,1 2,2"} | tables)
    assert message in hg.error("inspect", database)


def test_a_composite_key_from_the_schema(hg):
    database = write_tables(hg, seats="hall,seat,x a,1,5 a,2,6 b,1,7", sales="id,h,s 1,a,2 2,b,1 3,b,2")
    schema = write_schema(
        hg, seats={"primary_key": ["hall", "seat"]}, sales={"foreign_keys": {"h,s": "seats"}}
    )
    (key,) = read_tables(hg, database, *schema)["sales"]["foreign_keys"]
    assert (key["referenced_column"], key["matched"], key["dangling"]) == ("hall,seat", 2, 1)


@pytest.mark.parametrize(
    ("columns", "expected", "ignored"),
    [
        ("created_at,updated_at", "created_at", ["updated_at"]),
        ("dob,signup_date", "signup_date", []),
        ("birth_date,last_login", None, ["last_login"]),
        ("signup_date,created_at", "created_at", []),
        ("signup_date,first_order_date", "signup_date", ["first_order_date"]),
    ],
)
def test_the_time_column_of_an_entity(hg, columns, expected, ignored):
    users = f"id,{columns} 1,2020-01-01,2020-03-01 2,2020-02-01,2020-04-01"
    database = write_tables(hg, users=users, posts="id,user_id,date 1,1,2020-05-01 2,2,2020-06-01")
    assert read_tables(hg, database, *TIME)["users"]["time_column"] == expected
    roles = read_roles(hg, database, *TIME)
    assert [name for name in columns.split(",") if roles[f"users.{name}"] == "ignored"] == ignored


def test_ambiguous_times_are_an_error_only_with_time(hg):
    database = write_tables(
        hg,
        users="id,date 1,2020-01-01 2,2020-01-02",
        trips="id,user_id,pickup_at,dropoff_at 1,1,2020-05-01,2020-05-02 2,2,2020-06-01,2020-06-03",
    )
    assert "the candidates are 'dropoff_at', 'pickup_at'" in hg.error("inspect", database, *TIME)
    assert read_tables(hg, database)["trips"]["time_column"] is None
    schema = write_schema(hg, trips={"time_column": "dropoff_at"})
    assert read_tables(hg, database, *TIME, *schema)["trips"]["time_column"] == "dropoff_at"
    assert "none of the tables" in hg.error("inspect", database, "--time", "day")


def test_a_time_that_most_rows_lack_does_not_date_them(hg):
    items = "order_id,returned_at 1, 1,2020-05-01 2,"
    database = write_tables(hg, orders="id,date 1,2020-01-01 2,2020-01-02", items=items)
    assert "the candidates are 'returned_at'" in hg.error("inspect", database, *TIME)
    schema = write_schema(hg, items={"time_column": None})
    assert read_tables(hg, database, *TIME, *schema)["items"]["time_from"] == ["order_id"]
    assert read_roles(hg, database, *TIME, *schema)["items.returned_at"] == "ignored"


def test_plain_numbers_as_times(hg):
    database = write_tables(
        hg,
        users="id,age_at_signup,signup_day,last_post_id 1,30,3,1 2,40,4,2",
        movies="id,year 1,1995 2,1999",
        posts="id,user_id,movie_id,day 1,1,1,5 2,2,2,6",
    )
    tables = read_tables(hg, database, "--time", "day")
    assert [table["time_column"] for table in tables.values()] == [None, "day", "signup_day"]
    assert tables["users"]["foreign_keys"] == []


def test_times_must_be_on_one_scale(hg):
    users = "id,date 1,2020-01-01 2,2020-01-02"
    database = write_tables(hg, users=users, posts="id,user_id,timestamp 1,1,5 2,2,6")
    assert "'timestamp' holds plain numbers, but 'users.date'" in hg.error("inspect", database, *TIME)
    write_tables(hg, posts="id,user_id,timestamp 1,1,1600000000000 2,2,1600000001000")
    hg.run("inspect", database, *TIME, "--save-schema", "saved.json")
    assert (
        json.loads((hg.folder / "saved.json").read_text())["tables"]["posts"]["time_unit"] == "milliseconds"
    )
    hg.write("db/posts.csv", "id,user_id,timestamp\n1,1,2020-05-01 10:00 XYT\n")
    assert "different time zones" in hg.error("inspect", database, *TIME)


def test_a_detail_row_without_its_parent_has_no_edges(hg):
    database = write_tables(
        hg, orders="id,date 1,2020-01-01", products="id,x 1,1 2,2", items="order_id,product_id 1,1 7,2"
    )
    assert [r["edges"] for r in hg.json("inspect", database, *TIME)["relations"]] == [1, 1]
    assert [r["edges"] for r in hg.json("inspect", database)["relations"]] == [1, 2]


@pytest.mark.parametrize("options", [(), TIME])
def test_a_saved_schema_gives_the_same_result(hg, options):
    database = write_directory(hg, make_shop())
    hg.run("inspect", database, *options, "--save-schema", "db/schema.json")
    assert read_tables(hg, database, *TIME, "--schema", "db/schema.json") == read_tables(hg, database, *TIME)
    schema = json.loads((hg.folder / "db/schema.json").read_text())
    del schema["tables"]["orders"]["foreign_keys"]["product_id"]
    hg.write("edited.json", json.dumps(schema))
    assert "orders.product_id" not in read_references(hg, database, "--schema", "edited.json")
    assert "orders.csv" in hg.error("inspect", database, "--save-schema", "db/orders.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "is not valid JSON"),
        ("[" * 100, "nested more than"),
        ('{"table": {}}', "unknown key 'table'"),
        ('{"tables": {"posts": {"primary_key": 3}}}', "'posts', 'primary_key': expected a column name"),
        ('{"tables": {"post": {}}}', "the schema has the table 'post'"),
        ('{"tables": {"posts": {"primary_key": "key"}}}', "names the column 'key'"),
        ('{"tables": {"posts": {"foreign_keys": {"user_id": "people"}}}}', "references the table 'people'"),
    ],
)
def test_bad_schema_files(hg, text, message):
    database = write_tables(hg, users="id,x 1,1 2,2", posts="id,user_id 1,1 2,2")
    assert message in hg.error("inspect", database, "--schema", hg.write("schema.json", text))


def test_column_options_take_a_column_or_a_table_and_column(hg):
    database = write_tables(hg, users="id,x,y 1,1,3 2,2,4", posts="id,user_id,x,y 1,1,5,7 2,2,6,8")
    summary = hg.json("inspect", database, "--ignore", "x", "--categories", "posts.y", "--label", "users.y")
    columns = {f"{c['table']}.{c['name']}": c.get("type", c["role"]) for c in summary["columns"]}
    assert [columns[name] for name in ("users.x", "posts.x", "users.y", "posts.y")] == [
        *("ignored", "ignored", "label", "2 categories")
    ]
    assert "'posts.y', 'users.y'" in hg.error("inspect", database, "--label", "y")
    assert "--ignore names the column 'users.z'" in hg.error("inspect", database, "--ignore", "users.z")
    assert "--weight does not apply" in hg.error("inspect", database, "--weight", "x")
