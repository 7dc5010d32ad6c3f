import numpy as np
import pytest


@pytest.mark.parametrize("spread", [0, 1e-5])
def test_the_approximate_search_handles_repeated_embeddings(hg, spread):
    node_count = 48_000
    features = np.random.default_rng(0).normal(size=(node_count, 4)).astype(np.float32)
    data = hg.graph("g", [(0, 1)], label=["a", "b"] * 10 + [""] * (node_count - 20))
    np.save(hg.folder / "g/features.npy", features)
    model = "--preset paper --architecture plain --layers 0 --hierarchy none --width 16 --epochs 1"
    hg.run("train", "nodes", data, *model.split(), "--no-baselines", "-o", "m.hg")
    features[node_count // 10 :] = 1 + spread * features[node_count // 10 :]
    np.save(hg.folder / "g/features.npy", features)
    hg.run("embed", "m.hg", data, "--similar", 2, "-o", "similar.npy")
    scores = np.load(hg.folder / "similar.npy").reshape(node_count, 2)
    assert scores[node_count // 10 :].min() > 0.9999
    # The other nodes still find their nearest neighbors, as an exact search for a few of them shows.
    exact = hg.rows("embed", "m.hg", data, "--similar", 1, "--for", ",".join(map(str, range(200))))
    assert np.mean(np.isclose(scores[:200, 0], [float(row["score"]) for row in exact], 0, 1e-6)) > 0.95
