"""The generator of large graphs."""

import sys

import numpy as np

from bench import planted


def generate(monkeypatch, folder, seed=0):
    monkeypatch.setattr(planted, "CHUNK", 8192)
    options = f"--nodes 5000 --edges 50000 --labelled 0.5 --seed {seed}"
    monkeypatch.setattr(sys, "argv", ["planted", str(folder), *options.split()])
    planted.main()
    return [(folder / name).read_bytes() for name in ("edges.csv", "nodes.csv", "features.npy")]


def test_a_seed_gives_its_own_files(monkeypatch, tmp_path):
    first = generate(monkeypatch, tmp_path / "a")
    assert generate(monkeypatch, tmp_path / "b") == first
    assert not set(generate(monkeypatch, tmp_path / "c", seed=1)) & set(first)


def test_edges_are_distinct_and_in_no_order(monkeypatch, tmp_path):
    generate(monkeypatch, tmp_path)
    edges = np.loadtxt(tmp_path / "edges.csv", int, delimiter=",", skiprows=1)
    assert len(np.unique(np.sort(edges), axis=0)) == len(edges) == 50_000
    assert (edges[:, 0] != edges[:, 1]).all()
    assert abs(np.corrcoef(edges.T)[0, 1]) < 0.05
    assert (edges[1:, 0] == edges[:-1, 0]).mean() < 0.01
    assert np.bincount(edges.ravel()).max() > 200


def test_the_graph_tells_more_than_the_features(monkeypatch, hg):
    generate(monkeypatch, hg.folder / "g")
    summary = hg.json("train", "nodes", "g", "--epochs", 60)
    assert 0.3 < summary["baselines"]["features_only"]["accuracy"] < 0.55
    assert summary["test"]["accuracy"] > 0.7
