import json
import os
import pty
import random
import resource
import signal
import subprocess
import zipfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from graphs import QUICK, blocks, numbers, one_label_each, two_cliques

from scripts import reference_page


@pytest.fixture
def trained(hg):
    hg.graph("g", two_cliques(), label=one_label_each())
    hg.run("train", "nodes", "g", "-o", "m.hg", *QUICK)


def test_the_demo_beats_features_alone(hg):
    summary = hg.json("train", "nodes", "example:company", "-o", "m.hg")
    assert 0.99 > summary["test"]["auc"] > summary["baselines"]["features_only"]["auc"]
    assert set(summary["baselines"]) == {"flat", "features_only", "label_spreading", "boosted_trees"}
    assert summary["epochs"] == sum(trial["epochs"] for trial in summary["search"])
    assert {"load", "hierarchy", "train", "total"} <= set(summary["seconds"])
    rows = hg.rows("predict", "m.hg", "example:company")
    assert list(rows[0]) == ["id", "label", "probability", "known"]
    assert len(rows) == summary["data"]["nodes"] == summary["levels"][0]


def test_runs_use_consecutive_seeds(hg):
    common = ("train", "nodes", "example:company", *QUICK)
    both = hg.json(*common, "--runs", 2, "--seed", 5)
    each = [hg.json(*common, "--seed", seed)["test"]["log_loss"] for seed in (5, 6)]
    assert both["test"]["log_loss"] == pytest.approx(np.mean(each))
    assert both["test_deviation"]["log_loss"] == pytest.approx(np.std(each, ddof=1))


@pytest.mark.parametrize("options", [("--preset", "paper", "--width", 128), ("--hierarchy", "leiden"), ()])
def test_threads_and_row_order_change_no_byte(hg, options):
    edges, block, x = blocks(4, 1500)
    results = set()
    for threads in (1, 2, 8):
        random.Random(threads).shuffle(edges)
        hg.graph("g", edges, label=block, x=x)
        hg.run(
            "train",
            "nodes",
            "g",
            "-o",
            "m.hg",
            "--epochs",
            4,
            "--no-baselines",
            "--threads",
            threads,
            *options,
        )
        results.add(
            ((hg.folder / "m.hg").read_bytes(), hg.run("predict", "m.hg", "g", "--threads", threads).stdout)
        )
    assert len(results) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "cannot read missing.csv"),
        (["ragged.csv"], "ragged.csv, line 3"),
        (["g", "--colour", "red"], "--colour"),
        (["g", "--width", "0"], "--width cannot be 0"),
        (["g", "--epochs", "many"], "--epochs cannot be 'many'"),
        (["g", "--hierarchy", "luvain"], "louvain"),
        (["g", "--label", "team"], "the columns are 'id', 'label'"),
        (["g/edges.csv"], "has no labels"),
        (["g", "--learning-rate", "1e30"], "not finite"),
        (["g", "--preset", "paper", "--learning-rate", "1e30"], "not finite"),
    ],
)
def test_bad_input_leaves_the_earlier_model(hg, trained, arguments, message):
    hg.write("ragged.csv", "source,target\na,b\nc\nd,e\n")
    before = {path: path.read_bytes() for path in hg.folder.glob("*.*")}
    assert message in hg.error("train", "nodes", *arguments, "-o", "m.hg")
    assert {path: path.read_bytes() for path in hg.folder.glob("*.*")} == before


def test_damaged_foreign_and_newer_models_are_refused(hg, trained):
    whole = (hg.folder / "m.hg").read_bytes()
    for size in (0, 10, len(whole) // 2, len(whole) - 1):
        (hg.folder / "bad.hg").write_bytes(whole[:size])
        assert "bad.hg" in hg.error("predict", "bad.hg", "g")
    middle = whole.rindex(b"\x93NUMPY") + 130  # in the last array; zip's own headers have no checksum
    (hg.folder / "bad.hg").write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
    assert "damaged" in hg.error("predict", "bad.hg", "g")
    assert "not a hiergraph model" in hg.error("predict", "g/edges.csv", "g")
    with zipfile.ZipFile(hg.folder / "bad.hg", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "hiergraph model", "version": 99}))
    assert "upgrade" in hg.error("predict", "bad.hg", "g")
    with zipfile.ZipFile(hg.folder / "bad.hg", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "hiergraph model", "version": 6e21}))
    assert "damaged" in hg.error("predict", "bad.hg", "g")


def test_an_output_never_replaces_an_input(hg, trained):
    assert "would replace an input" in hg.error("predict", "m.hg", "g", "-o", "g/nodes.csv")
    assert "would replace an input" in hg.error("train", "nodes", "g", "-o", "g/../g/edges.csv")
    assert "would replace an input" in hg.error(
        "embed", "m.hg", "g", "--nodes", hg.write("v.ids.csv", "id\n0\n1\n"), "-o", "v.npy"
    )
    assert "cannot write" in hg.error("train", "nodes", "g", "-o", "nowhere/m.hg")


def test_a_failed_write_leaves_the_earlier_file(hg, trained):
    hg.write("v.csv", "earlier")
    hg.run(
        "embed",
        "m.hg",
        "g",
        "-o",
        "v.csv",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)),
    )
    assert (hg.folder / "v.csv").read_text() == "earlier"
    assert sorted(path.name for path in hg.folder.iterdir()) == ["g", "m.hg", "v.csv"]


def test_a_terminal_shows_progress_and_ctrl_c_stops_the_run(hg):
    screen, terminal = pty.openpty()
    command = [
        hg.program,
        "train",
        "nodes",
        "example:company",
        "--epochs",
        "999999",
        "--patience",
        "0",
        "-o",
        "m.hg",
    ]
    with subprocess.Popen(command, cwd=hg.folder, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"training" not in shown:
            shown += os.read(screen, 100)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert list(hg.folder.iterdir()) == []


def test_every_format_holds_the_same_vectors(hg, trained):
    expected = numbers(hg.rows("embed", "m.hg", "g")).astype("f4")
    for name in ("v.npy", "v.tsv", "v.jsonl"):
        hg.run("embed", "m.hg", "g", "-o", name)
    assert np.array_equal(np.load(hg.folder / "v.npy"), expected)
    assert (hg.folder / "v.ids.csv").read_text().split() == ["id", *map(str, range(10))]
    assert np.array_equal(np.loadtxt(hg.folder / "v.tsv", "f4", skiprows=1)[:, 1:], expected)
    lines = (hg.folder / "v.jsonl").read_text().splitlines()
    assert np.array_equal(numbers(map(json.loads, lines)).astype("f4"), expected)
    assert ".csv" in hg.error("embed", "m.hg", "g", "-o", "v.xlsx")


def test_formulas_stay_text_and_read_back(hg):
    ids = ["=1+1", "-5", "@alice", 'a,"b"', "</script><b>", "#7", "+cmd|x"]
    hg.graph("g", list(pairwise(ids)), id=ids, label=["=A1", *[""] * 5, "b"])
    hg.run("train", "nodes", "g", "-o", "m.hg", *QUICK)
    rows = hg.rows("predict", "m.hg", "g")
    assert [row["id"] for row in rows] == ["'=1+1", *ids[1:6], "'+cmd|x"]
    assert rows[0]["known"] == "'=A1"
    hg.run("predict", "m.hg", "g", "-o", "p.csv")
    assert hg.json("inspect", "g", "--nodes", "p.csv")["data"]["nodes"] == len(ids)


def test_each_command_has_help_with_examples(hg):
    for command in (
        [],
        ["inspect"],
        ["communities"],
        ["train", "nodes"],
        ["train", "links"],
        ["predict"],
        ["embed"],
    ):
        assert "Examples:" in hg.run(*command, "--help").stdout


def test_the_papers_preset_learns_cora(hg, public):
    summary = hg.json(
        "train", "nodes", public / "graphs/cora", "--preset", "paper", "--runs", 3, "--no-baselines"
    )
    assert summary["data"] == {"nodes": 2708, "edges": 5278, "features": 1433, "graphs": 1}
    assert summary["test"]["accuracy"] > 0.74


def test_the_reference_page_is_current():
    assert (Path(__file__).parents[2] / "docs/reference.md").read_text() == reference_page.page(), (
        "run make reference"
    )
