"""The forms in which a database is stored: directories, archives and SQLite files."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from databases import make_shop, write_directory, write_sqlite


def inspect(hg, path, *options):
    summary = hg.json("inspect", path, *options)
    del summary["seconds"]
    return summary


def write_gzip(hg, shop):
    for path in list((hg.folder / write_directory(hg, shop, "other")).iterdir()):
        path.with_suffix(".csv.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    return "other"


def write_numbered_parts(hg, shop):
    parts = {f"{name}-{part}": table[part::2] for name, table in shop.items() for part in (0, 1)}
    return write_directory(hg, parts, "other")


def write_parquet_directories(hg, shop):
    for name, table in shop.items():
        (hg.folder / "other" / name).mkdir(parents=True)
        for part in (0, 1):
            pq.write_table(
                pa.Table.from_pylist(table[part::2]), hg.folder / f"other/{name}/part-{part}.parquet"
            )
    return "other"


def write_archive(hg, shop):
    return shutil.make_archive(hg.folder / "other", "zip", hg.folder, write_directory(hg, shop, "other"))


def write_compressed_sqlite(hg, shop):
    (hg.folder / "other.gz").write_bytes(gzip.compress((hg.folder / write_sqlite(hg, shop)).read_bytes()))
    return "other.gz"


@pytest.mark.parametrize(
    "write_database",
    [
        write_gzip,
        write_numbered_parts,
        write_parquet_directories,
        write_archive,
        write_sqlite,
        write_compressed_sqlite,
    ],
)
def test_every_form_reads_as_the_directory_does(hg, write_database):
    shop = make_shop(order_count=120)
    expected = inspect(hg, write_directory(hg, shop), "--time", "date")
    assert inspect(hg, write_database(hg, shop), "--time", "date") == expected


def test_labels_results_and_other_directories_are_no_tables(hg):
    database = write_directory(hg, make_shop(order_count=120))
    expected = inspect(hg, database)["schema"]
    hg.write("db/churn.csv", "customer_id,left\n1,yes\n2,no\n")
    hg.write("db/old/orders.csv", "order_id,customer_id\n1,1\n")
    hg.write("db/predictions.csv", "id,type,label,probability\n1,customers,yes,0.5\n")
    summary = inspect(hg, database, "--labels", "db/churn.csv")
    assert (summary["schema"], summary["labels"]["labelled"]) == (expected, 2)
    (hg.folder / "db/churn.csv").rename(hg.folder / "db/labels.csv")
    assert inspect(hg, database)["labels"]["labelled"] == 2
    assert inspect(hg, database, "--time", "date")["data"]["nodes"] == summary["data"]["nodes"]


def test_part_files_in_several_directories_stay_one_edge_table(hg):
    hg.write("data/train/part-0.csv", "user_id,item_id\na,x\nb,x\n")
    hg.write("data/test/part-0.csv", "user_id,item_id\na,y\n")
    summary = inspect(hg, "data")
    assert "schema" not in summary
    assert summary["data"]["edges"] == 3


def run_script(hg, script, name="shop.data"):
    with closing(sqlite3.connect(hg.folder / name)) as connection:
        connection.executescript(script)
    return name


def read_keys(hg, *arguments):
    return {
        table["name"]: (
            table["primary_key"],
            [(k["column"], k["table"], k["referenced_column"], k["matched"]) for k in table["foreign_keys"]],
        )
        for table in inspect(hg, *arguments)["schema"]["tables"]
    }


def test_sqlite_declarations(hg):
    path = run_script(
        hg,
        """
        CREATE TABLE "a ""b""; --" (n INTEGER PRIMARY KEY AUTOINCREMENT, mail TEXT UNIQUE);
        CREATE TABLE seats (hall, seat, PRIMARY KEY (seat, hall)) WITHOUT ROWID;
        CREATE TABLE plain (x);
        CREATE TABLE blobs (k BLOB PRIMARY KEY, picture BLOB);
        CREATE TABLE "select" (
          p REFERENCES "A ""B""; --", q REFERENCES "a ""b""; --" (mail), r REFERENCES plain, s, h,
          t REFERENCES blobs, u REFERENCES dropped, FOREIGN KEY (s, h) REFERENCES seats);
        CREATE VIEW recent AS SELECT p, 1 AS x FROM "select";
        CREATE VIRTUAL TABLE search USING fts5 (body);
        INSERT INTO "a ""b""; --" VALUES (1, 'x'), (2, 'y');
        INSERT INTO seats VALUES ('a', 1), ('a|', 1);
        INSERT INTO plain (rowid, x) VALUES (5, 1), (9, 2);
        INSERT INTO blobs VALUES (x'00ff', zeroblob(500)), (x'00fe', x'01');
        INSERT INTO "select" VALUES (1.0, 'y', 9, 1, 'a', x'00ff', 1), ('2', NULL, 5, 2, 'a', x'aa', 1);
        """,
    )
    name = 'a "b"; --'
    content = (hg.folder / path).read_bytes()
    assert read_keys(hg, path) == {
        name: ("n", []),
        "blobs": ("k", []),
        "plain": ("_rowid_", []),
        "seats": ("seat,hall", []),
        "select": (
            None,
            [
                ("p", name, "n", 2),
                ("q", name, "mail", 1),
                ("r", "plain", "_rowid_", 2),
                ("s,h", "seats", "seat,hall", 1),
                ("t", "blobs", "k", 1),
            ],
        ),
    }
    assert {"table": "blobs", "name": "picture", "role": "unused"} in inspect(hg, path)["columns"]
    schema = hg.write("schema.json", json.dumps({"tables": {"recent": {"foreign_keys": {"p": name}}}}))
    assert read_keys(hg, path, "--schema", schema)["recent"] == (None, [("p", name, "n", 2)])
    assert (hg.folder / path).read_bytes() == content


def test_sqlite_keeps_large_integers_and_reads_the_write_ahead_log(hg):
    with closing(sqlite3.connect(hg.folder / "live.db", isolation_level=None)) as connection:
        connection.executescript(
            """
            PRAGMA journal_mode = WAL;
            CREATE TABLE users (id PRIMARY KEY);
            CREATE TABLE posts (user_id);
            INSERT INTO users VALUES (9007199254740993), (9007199254740992), (2.0);
            INSERT INTO posts VALUES (9007199254740993), (2);
            BEGIN;
            INSERT INTO posts VALUES (2);
            """
        )
        assert read_keys(hg, "live.db")["posts"] == (None, [("user_id", "users", "id", 2)])


def test_bad_sqlite_files(hg):
    path = hg.folder / write_sqlite(hg, make_shop())
    path.write_bytes(path.read_bytes()[:9000])
    assert "cannot read db.sqlite" in hg.error("inspect", path.name)
    name = run_script(hg, "CREATE TABLE t (x); INSERT INTO t VALUES (CAST(x'ff' AS TEXT))")
    assert "shop.data/t: the column 'x' holds bytes that are not UTF-8" in hg.error("inspect", name)


def test_the_example_shop(hg):
    tables = inspect(hg, "example:shop", "--time", "date")["schema"]["tables"]
    assert [(table["name"], table["time_column"]) for table in tables] == [
        *(("customers", "signup_date"), ("orders", "date"), ("products", None), ("tickets", "date"))
    ]
    assert {key["match_rate"] for table in tables for key in table["foreign_keys"]} == {1}
