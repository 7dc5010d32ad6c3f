"""What the default UHGR learns, and what its embeddings may depend on."""

import io
import zipfile

import numpy as np
import pytest
from graphs import blocks, numbers

SMALL = ("--width", 16, "--epochs", 2)
QUICK = (*SMALL, "--no-baselines")


def make_rings(graph_count=60):
    """Returns the name, label and edge colors of each ring. Only the colors predict the label."""
    rng = np.random.default_rng(0)
    return [
        (f"g{g}", g % 2, np.where(rng.random(rng.integers(10, 20)) < (0.1, 0.9)[g % 2], "red", "blue"))
        for g in range(graph_count)
    ]


def write_rings(hg, rings, edge_label=lambda node: "a"):
    edges = [
        (name, v, (v + 1) % len(colors), color, edge_label(v))
        for name, _, colors in rings
        for v, color in enumerate(colors)
    ]
    hg.write("rings/edges.csv", [("graph", "source", "target", "color", "label"), *edges])
    hg.write("rings/graphs.csv", [("graph", "label"), *(ring[:2] for ring in rings)])
    return "rings"


def embed_graphs(hg, data, *options):
    return numbers(hg.rows("embed", "m.hg", data, "--of", "graphs", *options))


@pytest.mark.parametrize(
    ("options", "uses_edge_features"),
    [((), True), (("--averaging", 0.5), True), (("--preset", "paper"), False)],
)
def test_only_the_default_reads_the_edge_features_of_graphs(hg, options, uses_edge_features):
    summary = hg.json("train", "embedding", write_rings(hg, make_rings()), "--folds", 3, *QUICK, *options)
    assert (summary["test"]["accuracy"] > 0.9) == uses_edge_features


def test_node_embeddings_read_edge_features_in_full_batch_and_layerwise_inference(hg):
    edges, _, noise = blocks(count=1, size=200)
    label = np.arange(200) % 2
    rows = [(v, u, (label[v] + label[u]) / 2) for v, u in edges]
    data = hg.graph("g", [], label=label, x=noise)
    hg.write("g/edges.csv", [("source", "target", "share"), *rows])
    summary = hg.json("train", "embedding", data, "-o", "m.hg", "--steps", 0, "--encoder", "sage", *QUICK)
    assert summary["test"]["accuracy"] > 0.75
    full_batch, layerwise = (
        numbers(hg.rows("embed", "m.hg", data, *extra)) for extra in ((), ("--batch-nodes", 50))
    )
    np.testing.assert_allclose(layerwise, full_batch, atol=1e-4)
    assert "'share'" in hg.error("embed", "m.hg", hg.graph("plain", edges, x=noise))


def test_a_graph_embedding_does_not_depend_on_the_other_graphs(hg):
    rings = make_rings()
    hg.run("train", "embedding", write_rings(hg, rings), "-o", "m.hg", *QUICK)
    expected = embed_graphs(hg, "rings")
    for indices in ([7], [41, 7, 2]):
        actual = embed_graphs(hg, write_rings(hg, [rings[i] for i in indices]))
        np.testing.assert_allclose(actual, expected[indices], atol=2e-3)


def test_changing_graph_or_edge_labels_changes_no_embedding(hg):
    rings = make_rings()
    relabelled = [(name, ("", "x", "y")[g % 3], colors) for g, (name, _, colors) in enumerate(rings)]
    outputs = []
    for version in ((rings,), (relabelled, lambda node: "ab"[node % 2])):
        hg.run("train", "embedding", write_rings(hg, *version), "-o", "m.hg", *QUICK)
        outputs.append(
            [hg.run("embed", "m.hg", "rings", "--of", rows).stdout for rows in ("graphs", "nodes")]
        )
    assert outputs[0] == outputs[1]


def test_training_finds_the_few_words_that_communities_share(hg):
    edges, block, _ = blocks(count=4, size=150)
    rng = np.random.default_rng(0)
    counts = rng.random((600, 300)) < 0.05
    counts[range(600), 5 * block + rng.integers(5, size=600)] = True
    data = hg.graph("g", edges, label=block)
    np.save(hg.folder / "g/features.npy", counts.astype(np.float32))
    summary = hg.json("train", "embedding", data, "--steps", 0, *SMALL)
    assert summary["test"]["accuracy"] > summary["baselines"]["untrained"]["accuracy"] + 0.1


@pytest.mark.parametrize(
    ("readout", "column_count"), [("summary", 3 * 16), ("sums", 7 * 16), ("prototypes", 8 * 16)]
)
def test_each_readout_has_its_documented_dimension(hg, readout, column_count):
    hg.run("train", "embedding", write_rings(hg, make_rings(6)), "-o", "m.hg", "--readout", readout, *QUICK)
    assert embed_graphs(hg, "rings").shape == (6, column_count)


def test_prototypes_are_rejected_for_a_single_graph(hg):
    assert "multi-graph dataset" in hg.error("train", "embedding", "example:grid", "--readout", "prototypes")


@pytest.mark.parametrize(
    "missing",
    ["readout.moments", "node_prototypes.centers", "graph_prototypes.whitening", "edge_inputs.scale"],
)
def test_a_model_without_some_weights_is_rejected(hg, missing):
    hg.run("train", "embedding", write_rings(hg, make_rings(6)), "-o", "m.hg", *QUICK)
    with (
        zipfile.ZipFile(io.BytesIO((hg.folder / "m.hg").read_bytes())) as source,
        zipfile.ZipFile(hg.folder / "m.hg", "w") as target,
    ):
        for name in source.namelist():
            if missing not in name:
                target.writestr(name, source.read(name))
    assert "train the model again" in hg.error("embed", "m.hg", "rings", "--of", "graphs")
