"""The importer gives each Arrow type the text that its CSV file would have, however the array is laid out."""

import datetime
import pickle
import subprocess
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hiergraph
from hiergraph._arrow import convert_arrow

LONG = "a string that is too long to be stored inline"
TIMES = [datetime.datetime(1969, 12, 31, 23, 59, 59), datetime.datetime(2024, 2, 29, 12, 30)]
STRING_TYPES = [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.binary_view()]
LIST_TYPES = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view, lambda item: pa.list_(item, 2)]

# A type, some values, and their text if it is not str(value).
CASES = [
    *(
        (pa.from_numpy_dtype(dtype), [int(np.iinfo(dtype).min), 7, int(np.iinfo(dtype).max)], None)
        for dtype in map(np.dtype, "bBhHiIlL")
    ),
    (pa.int64(), [-(2**53) - 1, 2**60 + 1], None),
    (pa.float16(), [0.5, -0.0], ["0.5", "0"]),
    (pa.float32(), [0.1, 7, 1e-30, float("nan")], ["0.1", "7", "1e-30", ""]),
    (pa.float64(), [0.1, float("-inf"), 1e200], None),
    (pa.bool_(), [True, False, False], None),
    (pa.null(), [None], [""]),
    *(
        (
            string,
            [" a ", "", "twelve bytes", LONG + "1", LONG + "2", "é"],
            None,
        )
        for string in STRING_TYPES
    ),
    (pa.binary(2), [b"ab", b"cd"], ["ab", "cd"]),
    (pa.dictionary(pa.int8(), pa.string()), ["x", LONG], None),
    (pa.dictionary(pa.uint32(), pa.int64()), [2**60 + 1, -1], None),
    *(
        (decimal(9, 2), [Decimal("-12.34"), Decimal("0.10")], ["-12.34", "0.1"])
        for decimal in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)
    ),
    (pa.decimal128(38, 0), [Decimal(2**60 + 1), Decimal(-(10**37) - 1), Decimal(2**63)], None),
    (pa.decimal256(70, 30), [Decimal("-1.5"), Decimal("0.1")], None),
    (pa.decimal128(5, -2), [Decimal(1200)], None),
    *((date, [time.date() for time in TIMES], None) for date in (pa.date32(), pa.date64())),
    *((pa.timestamp(unit), TIMES, None) for unit in ("s", "ms", "us", "ns")),
    (pa.timestamp("ns"), [-1], ["1969-12-31 23:59:59.999999"]),
    (pa.timestamp("s"), [2**63 - 1], [""]),
    (pa.timestamp("ms", "Asia/Tokyo"), [1500], ["1970-01-01 00:00:01.500000+00:00"]),
    *((clock, [datetime.time(1, 2, 3)], None) for clock in (pa.time32("s"), pa.time64("ns"))),
    (pa.duration("ms"), [1500, -2000], ["1.5", "-2"]),
    *((make(pa.float32()), [[0.1, 2], [None, -3]], ["0.1;2", ";-3"]) for make in LIST_TYPES),
    (pa.list_(pa.string()), [["a", "b"], [], ["c"]], ["a;b", "", "c"]),
]


def get_text(column):
    return column.table.get_text(column.index)


@pytest.mark.parametrize(("arrow_type", "values", "texts"), CASES, ids=[str(case[0]) for case in CASES])
def test_values_nulls_slices_and_chunks(arrow_type, values, texts):
    array = pa.array([*values, None] * 12, arrow_type)
    expected = [*(texts or map(str, values)), ""] * 12
    assert get_text(convert_arrow(array)) == expected
    assert get_text(convert_arrow(array[9:-2])) == expected[9:-2]
    chunks = pa.chunked_array([array[:1], array[1:1], array[1:11], array[11:]])
    assert get_text(convert_arrow(pa.table({"x": chunks}))["x"]) == expected
    assert len(convert_arrow(array).to_numpy()) == len(expected)


def test_a_sliced_struct_applies_its_offset_and_nulls_to_its_fields():
    fields = [pa.array(range(6))[1:], pa.array(list("abcde"))]
    rows = pa.StructArray.from_arrays(fields, ["x", "y"], mask=pa.array([False, False, True, False, False]))
    assert list(map(get_text, convert_arrow(rows[1:4]).values())) == [["2", "", "4"], ["b", "", "d"]]


def test_chunks_may_have_different_dictionaries():
    chunks = [
        pa.array(values).dictionary_encode("encode") for values in (["a", "b"] * 4, ["b", None, "c"] * 4)
    ]
    assert get_text(convert_arrow(pa.chunked_array(chunks))) == ["a", "b"] * 4 + ["b", "", "c"] * 4


def test_floats_stand_for_their_shortest_decimal():
    rng = np.random.default_rng(0)
    values = np.r_[rng.normal(size=50_000) * 10.0 ** rng.integers(-7, 7, 50_000), 2.0 ** np.arange(-20, 20)]
    values = values.astype(np.float32)
    expected = np.where(values == np.floor(values), values, values.astype(str).astype(float))
    np.testing.assert_array_equal(convert_arrow(pa.array(values)).to_matrix()[:, 0], expected)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (pa.array([{"a": 1}]), "'x' has the unsupported Arrow type struct"),
        (pa.array([[{"a": 1}]]), "'x' has the unsupported Arrow type struct"),
        (pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())), "type map"),
        (pa.array([(1, 2, 3)], pa.month_day_nano_interval()), "type interval"),
        (pa.array([b"\xc3", b"\xa9"]), "'x' holds bytes that are not UTF-8"),
        (pa.DictionaryArray.from_arrays([2], ["a"], safe=False), "'x' has the dictionary index 2"),
    ],
)
def test_columns_that_cannot_be_imported_are_named(array, message):
    with pytest.raises(hiergraph.InputError, match=message):
        convert_arrow(pa.record_batch({"x": array}))


def test_a_failing_stream_gives_its_message():
    def generate_batches():
        yield pa.record_batch({"x": [1]})
        raise OSError("connection lost")

    with pytest.raises(hiergraph.InputError, match="connection lost"):
        hiergraph.Graph(pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), generate_batches()))


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_lists_of_numbers_of_one_length_are_vectors(make_frame):
    nodes = make_frame({"id": [0, 1, 2, 3], "x": [[3, 12], None, [5, 27], [8, 9]]})
    graph = hiergraph.Graph([(0, 1), (2, 3)], nodes)
    for copy in (graph, pickle.loads(pickle.dumps(graph))):
        assert [column["name"] for column in copy.inspect()["columns"]][-2:] == ["x[0]", "x[1]"]


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_ids_that_are_times_keep_their_type(make_frame):
    ids = hiergraph.Graph(make_frame({"source": TIMES[:1], "target": TIMES[1:]})).ids
    assert np.array(ids.tolist(), "M8[us]").tolist() == TIMES


@pytest.mark.parametrize(
    "make_id", [lambda v: v, lambda v: 2**60 + 3 * v, lambda v: f"user {v}"], ids=["dense", "large", "text"]
)
def test_csv_parquet_pandas_and_polars_give_the_same_predictions(tmp_path, make_id):
    rng = np.random.default_rng(0)
    ids = np.array([make_id(v) for v in range(120)])
    edges = pd.DataFrame(
        {
            "source": rng.choice(ids, 900),
            "target": rng.choice(ids, 900),
            "weight": rng.random(900, np.float32),
        }
    )
    nodes = pd.DataFrame(
        {
            "id": ids,
            "label": rng.choice(["a", "b", None], 120),
            "single": rng.normal(size=120).astype(np.float32),
            "count": pd.array(rng.choice([-3, 5, 80, None], 120), "Int64"),
            "member": rng.random(120) < 0.5,
            "city": pd.Categorical(rng.choice(["Oslo", "Rome", None], 120)),
            "seen": pd.to_datetime(rng.integers(1.6e12, 1.7e12, 120), unit="ms", utc=True).tz_convert(
                "Asia/Tokyo"
            ),
            "vector": rng.normal(size=(120, 3)).tolist(),
        }
    )
    for extension in ("csv", "parquet"):
        (tmp_path / extension).mkdir()
        for name, frame in {"edges": edges, "nodes": nodes}.items():
            getattr(frame, f"to_{extension}")(tmp_path / extension / f"{name}.{extension}", index=False)
    inputs = [
        [tmp_path / "csv"],
        [tmp_path / "parquet"],
        [edges, nodes],
        [pl.DataFrame(edges), pl.DataFrame(nodes)],
    ]
    graphs = [hiergraph.Graph(*arguments) for arguments in inputs]
    expected, *others = (
        hiergraph.NodeClassifier(epochs=3, preset="paper").fit(graph).predict_proba(graph) for graph in graphs
    )
    for actual in others:
        np.testing.assert_array_equal(actual, expected)


def test_long_integer_ids_are_sorted_by_value():
    ids = sorted(
        sign * (10**digits + step) for sign in (-1, 1) for digits in range(16, 30) for step in (-1, 0, 1)
    )
    assert hiergraph.Graph(list(zip(ids[::-1], ids, strict=True))).ids.tolist() == ids


def test_a_duckdb_relation_is_a_frame():
    edges = duckdb.sql("select range::hugeint + 9007199254740993 as target, 7 as source from range(2)")
    assert hiergraph.Graph(edges).ids.tolist() == [7, 2**53 + 1, 2**53 + 2]


def test_pandas_works_without_pyarrow():
    code = """
import sys
sys.modules["pyarrow"] = None
import hiergraph, pandas as pd
edges = pd.DataFrame({"source": ["a", "b"], "target": pd.Categorical(["b", "c"]), "weight": pd.array([1, 2])})
nodes = pd.DataFrame({"id": ["c", "b", "a"], "seen": pd.date_range("2024", periods=3, tz="UTC")})
print(hiergraph.Graph(edges, nodes).ids.tolist())
"""
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=hiergraph.__path__[0] + "/..", text=True
    )
    assert output == "['c', 'b', 'a']\n"
