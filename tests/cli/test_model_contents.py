"""What a model file holds, and how strictly it is read."""

import json
import zipfile

import numpy as np
import pytest
from graphs import QUICK, blocks, random_edges


def read_header(hg):
    with zipfile.ZipFile(hg.folder / "m.hg") as model:
        return json.loads(model.read("model.json"))


def write_header(hg, header):
    with zipfile.ZipFile(hg.folder / "m.hg") as old, zipfile.ZipFile(hg.folder / "edited.hg", "w") as new:
        for name in old.namelist():
            new.writestr(name, json.dumps(header) if name == "model.json" else old.read(name))
    return "edited.hg"


def test_no_value_that_occurs_once_and_no_edge_is_stored(hg):
    edges, block, _ = blocks()
    email = [f"user{v}@example.org" if v < 40 else "none" for v in range(240)]
    note = [f"asked about topic{v % 5} for client{v}" for v in range(240)]
    hg.run("train", "nodes", hg.graph("g", edges, label=block, email=email, note=note), "-o", "m.hg", *QUICK)
    header = read_header(hg)
    assert [column["name"] for column in header["features"]["columns"]] == ["email", "note"]
    assert not any(word in json.dumps(header) for word in ("@", "client"))
    sketch = header["graph"]["edge_sketch"]
    assert sketch["min_hashes"] == []
    assert 64 * len(sketch["signs"]) <= sketch["edge_count"] / 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("node_count", [40, 2000])
def test_the_sketch_tells_a_grown_graph_from_an_unrelated_one(hg, seed, node_count):
    edges = random_edges(node_count, 3 * node_count, seed)
    columns = {"x": np.arange(node_count) % 7, "label": np.arange(node_count) % 2}
    hg.run("train", "nodes", hg.graph("g", edges, **columns), "-o", "m.hg", *QUICK)

    def is_new(other_edges):
        return "new graph" in hg.run("predict", "m.hg", hg.graph("other", other_edges, **columns)).stderr

    assert not is_new(edges + [(v, node_count + v % 9) for v in range(node_count)] * 2)
    assert not is_new(edges[node_count // 8 :] + random_edges(node_count, node_count // 2, seed + 10))
    assert not is_new(edges + random_edges(node_count, 10 * node_count, seed + 30))
    assert is_new(random_edges(node_count, 3 * node_count, seed + 20))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda header: header["options"].pop("top_down"), "top_down"),
        (lambda header: header["options"].update(depth=3), "unknown key 'depth'"),
        (lambda header: header["target"].pop("log_scale"), "log_scale"),
        (lambda header: header["features"].update(scale=2), "unknown key 'scale'"),
        (lambda header: header.update(task="paths"), "unknown value 'paths'"),
    ],
)
def test_a_missing_or_unknown_key_is_an_error(hg, edit, message):
    hg.run("train", "nodes", "example:company", "-o", "m.hg", *QUICK)
    header = read_header(hg)
    hg.run("predict", write_header(hg, header), "example:company")
    edit(header)
    assert message in hg.error("predict", write_header(hg, header), "example:company")
