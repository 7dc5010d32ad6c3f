import gzip
import shutil

import numpy as np
import pytest

EDGES = "source,target\na,b\nb,c\nc,d\n"
NODES = "id,age\na,1\nb,2\nc,4\nd,8\n"


def write_files(hg, files):
    for name, text in files.items():
        hg.write(name, text)


def get_counts(hg, *arguments):
    data = hg.json("inspect", *arguments)["data"]
    return data["nodes"], data["edges"], data["features"]


def get_ids(hg, *arguments):
    return [row["id"] for row in hg.rows("communities", *arguments)]


@pytest.mark.parametrize(
    "names",
    [
        ("part-00000-3f2a-c000.csv", "part-00001-3f2a-c000.csv"),
        ("edges/part-0", "edges/part-1"),
        ("edges.csv/2020-01.csv", "edges.csv/2020-02.csv"),
        ("edges-1.csv", "edges-2.csv"),
        ("edges.part1.csv", "edges.part2.csv"),
        ("edges/day=1/part-0.csv", "edges/day=2/part-0.csv"),
    ],
)
@pytest.mark.parametrize(
    "texts",
    [
        ("source,target\na,b\n", "source,target\nb,c\nc,d"),
        ("source,target\na,b", "\ufefftarget,source\r\nc,b\r\nd,c\r\n"),
        ("mentor,pupil\na,b\n", "mentor,pupil\nb,c\nc,d\n"),
        ("a,b\n", "b,c\nc,d\n"),
        ("mentor,pupil,years\na,b,1\n", "mentor,pupil,years\nb,c,2\nc,d,3\n"),
    ],
)
def test_edge_parts_are_one_table(hg, names, texts):
    write_files(hg, {f"g/{name}": text for name, text in zip(names, texts, strict=True)})
    write_files(hg, {"g/_SUCCESS": "", "g/.part-0.crc": "x", "g/nodes.csv": NODES})
    for data in ("g", shutil.make_archive(hg.folder / "g", "zip", hg.folder, "g")):
        assert get_counts(hg, data) == (4, 3, 1)
        assert hg.run("inspect", data).stderr == ""


@pytest.mark.parametrize(
    "texts",
    [
        ("source,target\na,b\n", "b,c\n", "", "c,d\n"),
        ("", "a,b\nb,c\n", "c,d\n", "b,c\n"),
        ("mentor,pupil\na,b\n", "mentor,pupil\n", "mentor,pupil\nb,c\n", "mentor,pupil\nc,d\n"),
        ("#x\ty\na\tb\n", "#x\ty\nb\tc\n", "#x\ty\nc\td\n", "#x\ty\n"),
    ],
)
def test_headers_may_be_repeated_first_only_or_absent(hg, texts):
    write_files(hg, {f"g/part-{index}.csv": text for index, text in enumerate(texts)})
    assert get_counts(hg, "g") == (4, 3, 0)


def test_node_parts_are_read_in_natural_order(hg):
    write_files(hg, {"e.csv": EDGES, "nodes/part-2.csv": "id\nd\nb\n", "nodes/part-10.csv": "id\na\n"})
    (hg.folder / "nodes/part-9.csv.gz").write_bytes(gzip.compress(b"id\nc\n"))
    np.save(hg.folder / "x.npy", np.eye(4))
    assert get_ids(hg, "e.csv", "--nodes", "nodes", "--features", "x.npy") == list("dbca")


def test_hive_partitions_become_columns(hg):
    write_files(
        hg,
        {
            "g/edges.csv": EDGES,
            "g/nodes/label=x/part-0.csv": "id\na\nb\n",
            "g/nodes/label=y/part-0.csv": "id\nc\n",
        },
    )
    assert "3 nodes: 2 classes" in hg.run("inspect", "g").stdout


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("source,target,weight\nc,d,1\nd,e\n", "g/edges-2.csv, line 3: 2 fields"),
        ("source,target,weight\n\nd,e,x\n", "g/edges-2.csv, line 3, column 'weight'"),
        ("weight,source,target\n1,c,d\nx,d,e\n", "g/edges-2.csv, line 3, column 'weight'"),
        ("user,item,weight\nc,d,1\n", "g/edges-2.csv lacks the column 'source'"),
    ],
)
def test_errors_name_the_part_and_its_line(hg, text, expected):
    write_files(hg, {"g/edges-1.csv": "source,target,weight\na,b,1\nb,c,2\n", "g/edges-2.csv": text})
    assert f"error: {expected}" in hg.error("inspect", "g")


def test_a_duplicate_id_names_both_parts(hg):
    write_files(hg, {"g/edges.csv": EDGES, "g/nodes/0.csv": NODES, "g/nodes/1.csv": "id,age\nb,3\n"})
    assert "g/nodes/0.csv, line 3, and g/nodes/1.csv, line 2" in hg.error("inspect", "g")


def test_repeated_node_tables_are_joined_by_id(hg):
    write_files(hg, {"e.csv": EDGES, "1.csv": NODES, "2.csv": "label,node_id,age\nx,d,8\ny,e,5\n"})
    arguments = ("e.csv", "--nodes", "1.csv", "--nodes", "2.csv")
    assert get_counts(hg, *arguments) == (5, 3, 1)
    assert hg.json("inspect", *arguments)["labels"]["labelled"] == 2
    assert "2.csv" in hg.error("communities", *arguments, "-o", "2.csv")
    hg.write("2.csv", "id,age\nd,9\n")
    assert "2.csv, line 2, column 'age'" in hg.error("inspect", *arguments)


def test_node_tables_of_two_types_do_not_share_numeric_ids(hg):
    write_files(hg, {"u.csv": "userId,age\n1,30\n2,40\n", "m.csv": "movieId,year\n1,1999\n2,2005\n"})
    hg.write("e.csv", "userId,movieId\n1,1\n1,2\n2,1\n")
    arguments = ("e.csv", "--nodes", "m.csv", "--nodes", "u.csv")
    assert get_counts(hg, *arguments) == (4, 3, 4)  # two columns, each with a missing-value indicator
    hg.write("e.csv", "source,target\n1,1\n1,2\n2,1\n")
    assert "both have the id '1'" in hg.error("inspect", *arguments)


@pytest.mark.parametrize("flag", ["--labels", "--graphs", "--hierarchy", "--label"])
def test_a_repeated_single_valued_option_is_an_error(hg, flag):
    assert f"{flag} is given more than once" in hg.error("communities", "example:grid", flag, "a", flag, "b")


def test_two_matrices_for_all_nodes_are_an_error(hg):
    hg.write("e.csv", "source,target\n0,1\n1,2\n")
    for name in ("a.npy", "b.npy"):
        np.save(hg.folder / name, np.ones((3, 2)))
    assert "given twice" in hg.error("inspect", "e.csv", "--features", "a.npy", "--features", "b.npy")


def test_a_label_table_in_data_is_used(hg):
    write_files(hg, {"g/edges.csv": EDGES, "g/nodes.csv": NODES, "g/labels.csv": "id,team\na,x\nb,y\nc,x\n"})
    assert hg.json("inspect", "g")["labels"]["labelled"] == 3
    hg.write("g/nodes.csv", "id,label\na,x\nb,y\nc,\nd,\n")
    assert hg.json("inspect", "g")["labels"]["labelled"] == 2
    assert "not read: g/labels.csv" in hg.run("inspect", "g").stderr


def test_unread_data_files_are_named(hg):
    unread = ["friends.csv", "nodes-2012.csv", "features2.npy", "old/edges.csv"]
    ignored = ["README.txt", "LICENSE", ".hidden.csv", "plot.png", "load.py", "model.hg"]
    write_files(
        hg, {"g/edges.csv": EDGES, "g/nodes.csv": NODES} | {f"g/{name}": "x" for name in unread + ignored}
    )
    hg.write("g/labels.csv", "id,label,probability,known\na,x,0.9,\n")
    for name in ("groups.csv", "groups.npy", "groups.graphml", "groups.jsonl"):
        hg.run("communities", "g", "-o", f"g/{name}")
    for data in ("g", shutil.make_archive(hg.folder / "g", "gztar", hg.folder, "g")):
        warning = hg.run("inspect", data).stderr
        assert all(name in warning for name in unread)
        assert not any(name in warning for name in [*ignored, "groups", "labels.csv"])
    hg.write("g/teams.csv", "id,label\na,x\nb,y\n")
    assert "teams.csv" not in hg.run("inspect", "g", "--labels", "g/teams.csv").stderr.split("not read")[1]


def test_a_numbered_edge_table_beside_the_edge_table_is_an_error(hg):
    write_files(hg, {"g/edges.csv": EDGES, "g/edges2.csv": EDGES})
    assert "g/edges2.csv" in hg.error("inspect", "g")


@pytest.mark.parametrize("name", ["edges.csv", "edges.adjlist"])
@pytest.mark.parametrize("text", ["", "\n \r\n", "\ufeff", "# no rows were exported\n"])
def test_an_empty_edge_file_is_an_error(hg, name, text):
    write_files(hg, {f"g/{name}": text, "g/nodes.csv": NODES})
    assert f"{name} is empty" in hg.error("inspect", "g")


@pytest.mark.parametrize("names", [("train.csv", "test_neg.csv"), ("train1.csv", "test1.csv")])
def test_tables_that_are_not_named_as_parts_are_an_error(hg, names):
    write_files(hg, {f"g/edges/{name}": EDGES for name in names})
    assert "not named as parts" in hg.error("inspect", "g")


@pytest.mark.parametrize("texts", [("x,y\na,b\n", "y,x\nc,b\nd,c\n"), ("a,b\nb,c\n", "b,a\nc,d\n")])
def test_permuted_first_rows_are_headers_unless_their_fields_recur(hg, texts):
    write_files(hg, {f"g/part-{index}.csv": text for index, text in enumerate(texts)})
    assert get_counts(hg, "g") == (4, 3, 0)


@pytest.mark.parametrize(
    ("name", "text"),
    [("labels.csv", "id,name\n0,cat\n1,dog\n"), ("graphs/degrees.csv", "degree,count\n1,2\n2,1\n")],
)
def test_an_unrelated_table_with_a_conventional_name_is_not_read(hg, name, text):
    write_files(hg, {"g/edges.csv": "source,target\n0,1\n1,2\n", f"g/{name}": text})
    result = hg.run("inspect", "g")
    assert f"not read: g/{name}" in result.stderr
    assert "classes" not in result.stdout
