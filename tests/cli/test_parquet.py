"""Parquet files are read as the same table in CSV is, and results can be written as Parquet."""

import csv
import datetime
import io
import os
import shutil
import subprocess
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from graphs import two_cliques

QUICK = ("--preset", "paper", "--epochs", "2", "--no-baselines")
EDGES = pd.DataFrame(two_cliques(), columns=["source", "target"])
NODES = pd.DataFrame({"id": range(10), "amount": np.arange(10) / 7, "label": ["left"] * 5 + ["right"] * 5})


def summarize(hg, *arguments):
    summary = hg.json("inspect", *arguments)
    columns = [(column["name"], column["role"], column.get("type")) for column in summary["columns"]]
    return summary["data"], summary["weighted"], columns


@pytest.fixture
def expected(hg):
    (hg.folder / "csv").mkdir()
    EDGES.to_csv(hg.folder / "csv/edges.csv", index=False)
    NODES.to_csv(hg.folder / "csv/nodes.csv", index=False)
    return summarize(hg, "csv")


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_a_directory_may_hold_parquet_tables(hg, expected, compression):
    (hg.folder / "set").mkdir()
    EDGES.to_parquet(hg.folder / "set/edges.parquet", compression=compression, row_group_size=4)
    pl.DataFrame(NODES).write_parquet(hg.folder / "set/nodes.parquet")
    assert summarize(hg, "set") == expected


def test_parquet_is_recognized_by_its_contents_and_in_archives(hg, expected):
    (hg.folder / "set").mkdir()
    EDGES.to_parquet(hg.folder / "set/edges.parquet")
    NODES.to_parquet(hg.folder / "set/nodes.pq")
    shutil.make_archive(hg.folder / "set", "zip", hg.folder / "set")
    assert summarize(hg, "set.zip") == expected
    with (hg.folder / "set/edges.parquet").open("rb") as file:
        assert hg.run("inspect", "-", "--nodes", "set/nodes.pq", stdin=file).stdout


def test_a_large_file_with_repeated_and_padded_ids(hg):
    ids = np.array([f"{'x' * (v % 40)}{v}" for v in range(3000)])
    edges = pd.DataFrame(np.random.default_rng(0).choice(ids, (40_000, 2)), columns=["source", "target"])
    edges.loc[::7, "source"] += " "
    edges.to_csv(hg.folder / "e.csv", index=False)
    edges.to_parquet(hg.folder / "e.parquet", compression=None, use_dictionary=False)
    assert hg.rows("communities", "e.parquet") == hg.rows("communities", "e.csv")


def test_options_accept_parquet(hg):
    tables = {"e": EDGES, "n": NODES[["id", "amount"]], "l": NODES[["id", "label"]], "p": EDGES[:3]}
    outputs = []
    for extension in ("csv", "parquet"):
        for name, table in tables.items():
            getattr(table, f"to_{extension}")(hg.folder / f"{name}.{extension}", index=False)
        data = (f"e.{extension}", "--nodes", f"n.{extension}")
        hg.run("train", "nodes", *data, "--labels", f"l.{extension}", "-o", "n.hg", *QUICK)
        hg.run("train", "links", *data, "-o", "l.hg", *QUICK)
        outputs.append(
            (
                hg.rows("predict", "n.hg", *data),
                hg.rows("predict", "l.hg", *data, "--pairs", f"p.{extension}"),
            )
        )
    assert outputs[0] == outputs[1]


def test_part_files_may_differ_in_column_order_and_integer_width(hg, expected):
    for name in ("edges.parquet", "nodes"):
        (hg.folder / "set" / name).mkdir(parents=True)
    EDGES[:7].to_parquet(hg.folder / "set/edges.parquet/part-00000-c000.snappy.parquet", index=False)
    EDGES[:0].to_parquet(hg.folder / "set/edges.parquet/part-00001-c000.snappy.parquet", index=False)
    EDGES[7:][["target", "source"]].astype("int8").to_parquet(
        hg.folder / "set/edges.parquet/part-00002-c000.snappy.parquet", index=False
    )
    hg.write("set/edges.parquet/_SUCCESS", "")
    NODES[:4].to_parquet(hg.folder / "set/nodes/part.0.parquet", index=False)
    NODES[4:].to_parquet(hg.folder / "set/nodes/part.1.parquet", index=False)
    assert summarize(hg, "set") == expected


def test_hive_partitions_become_columns(hg, expected):
    pq.write_to_dataset(pa.table(EDGES.assign(weight=1 + EDGES["source"] % 2)), hg.folder / "log", ["weight"])
    assert summarize(hg, "log")[1]
    assert summarize(hg, "log")[0]["edges"] == expected[0]["edges"]
    (hg.folder / "log/_delta_log").mkdir()
    assert "Delta Lake" in hg.error("inspect", "log")


def test_parts_must_have_one_format(hg):
    hg.write("set/part-1.csv", "source,target\n1,2\n")
    EDGES.to_parquet(hg.folder / "set/part-2.parquet")
    assert "one format" in hg.error("inspect", "set")


@pytest.mark.parametrize("index", [pd.RangeIndex(10), pd.Index([3 * v % 10 for v in range(10)])])
def test_a_pandas_index_comes_first(hg, index):
    EDGES.sample(frac=1, random_state=0).to_parquet(hg.folder / "e.parquet")
    NODES[["amount"]].set_axis(index.rename("person")).to_parquet(hg.folder / "n.parquet")
    columns = summarize(hg, "e.parquet", "--nodes", "n.parquet")[2]
    assert [column[:2] for column in columns] == [
        ("source", "source"),
        ("target", "target"),
        ("person", "id"),
        ("amount", "feature"),
    ]


@pytest.mark.parametrize("make_id", [lambda v: 2**60 + v, lambda v: uuid.UUID(int=2**100 + v)])
def test_ids_are_exact(hg, make_id):
    pq.write_table(
        pa.table({name: list(map(make_id, EDGES[name].tolist())) for name in EDGES}), hg.folder / "e.parquet"
    )
    assert [row["id"] for row in hg.rows("communities", "e.parquet")] == [str(make_id(v)) for v in range(10)]


def test_timestamps_split_as_their_text_does(hg):
    rng = np.random.default_rng(0)
    start = datetime.datetime(2024, 3, 30, tzinfo=datetime.UTC)
    edges = pd.DataFrame(rng.integers(40, size=(300, 2)), columns=["source", "target"])
    edges["time"] = (start + pd.to_timedelta(rng.integers(2e8, size=300), "ms")).tz_convert("Europe/Berlin")
    edges.to_csv(hg.folder / "e.csv", index=False)
    edges.to_parquet(hg.folder / "e.parquet")
    scores = [
        hg.json("train", "links", name, "--time", "time", *QUICK)["test"] for name in ("e.csv", "e.parquet")
    ]
    assert scores[0] == scores[1]


def test_an_unsupported_column_is_an_error_unless_it_is_ignored(hg):
    pq.write_table(pa.table(EDGES).append_column("extra", [[{"a": 1}] * len(EDGES)]), hg.folder / "e.parquet")
    message = hg.error("inspect", "e.parquet")
    assert "e.parquet: the column 'extra' has the unsupported Arrow type struct" in message
    hg.run("inspect", "e.parquet", "--ignore", "extra")


def test_truncated_and_corrupt_files_are_input_errors(hg):
    path = hg.folder / "e.parquet"
    EDGES.assign(tags=[["a", "b"]] * len(EDGES)).to_parquet(path, write_page_checksum=True)
    original = path.read_bytes()
    for size in (0, 4, 100, len(original) - 1):
        path.write_bytes(original[:size])
        assert "e.parquet is corrupt, truncated" in hg.error("inspect", "e.parquet")
    path.write_bytes(original[:40] + bytes(8) + original[48:])
    assert "the column 'source' is corrupt" in hg.error("inspect", "e.parquet")
    for offset in np.random.default_rng(0).integers(len(original), size=30):
        path.write_bytes(original[:offset] + b"\xff" + original[offset + 1 :])
        assert hg.run("inspect", "e.parquet", status=None).returncode in (0, 2)


@pytest.mark.parametrize("command", [("predict", "m.hg"), ("embed", "m.hg"), ("communities",)])
def test_results_equal_those_written_as_csv(hg, expected, command):
    hg.run("train", "nodes", "csv", "-o", "m.hg", *QUICK)
    hg.run(*command, "csv", "-o", "out.parquet")
    table = pq.read_table(hg.folder / "out.parquet")
    names, *rows = csv.reader(io.StringIO(hg.run(*command, "csv").stdout))
    assert table.column_names == names
    for column, cells in zip(table.columns, zip(*rows, strict=True), strict=True):
        assert (
            column.to_pylist()
            == pa.array([cell or None for cell in cells], pa.string()).cast(column.type).to_pylist()
        )


def test_predictions_are_not_read_back_as_labels(hg, expected):
    hg.run("train", "nodes", "csv", "-o", "m.hg", *QUICK)
    (hg.folder / "csv/nodes.csv").unlink()
    hg.run("communities", "csv", "-o", "csv/labels.parquet")
    assert [column[0] for column in summarize(hg, "csv")[2]] == ["source", "target"]
    assert hg.run("inspect", "csv").stderr == ""


def test_a_failed_write_leaves_no_file(hg, expected):
    script = f"trap '' XFSZ; ulimit -f 0; exec {hg.program} communities csv -o out.parquet"
    done = subprocess.run(["sh", "-c", script], cwd=hg.folder, capture_output=True, text=True)
    assert "cannot write" in done.stderr
    assert os.listdir(hg.folder) == ["csv"]


def test_only_parquet_requires_the_plugin(hg, expected):
    program = shutil.copy(hg.program, hg.folder)
    subprocess.run([program, "inspect", "csv"], cwd=hg.folder, check=True, capture_output=True)
    done = subprocess.run(
        [program, "communities", "csv", "-o", "x.parquet"], cwd=hg.folder, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "hiergraph[parquet]" in done.stderr
