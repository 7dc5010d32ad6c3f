"""Small graphs for the tests."""

from itertools import combinations

import numpy as np

QUICK = ("--preset", "paper", "--epochs", 5, "--no-baselines")


def two_cliques(size=5):
    return [*combinations(range(size), 2), *combinations(range(size, 2 * size), 2), (size - 1, size)]


def one_label_each(size=5):
    return ["left"] + [""] * (2 * size - 2) + ["right"]


def random_edges(nodes, count, seed=0):
    return np.random.default_rng(seed).integers(nodes, size=(count, 2)).tolist()


def blocks(count=3, size=80, seed=0):
    """Edges that mostly stay in their block, each node's block, and a noisy feature of it."""
    rng = np.random.default_rng(seed)
    block = np.repeat(np.arange(count), size)
    edges = [(v, block[v] * size + rng.integers(size)) for v in range(count * size) for _ in range(3)]
    edges += random_edges(count * size, count * size // 3, seed)
    return edges, block, (block + rng.standard_normal(count * size)).round(3)


def numbers(rows, skip=("id", "graph", "side")):
    return np.array([[float(value) for name, value in row.items() if name not in skip] for row in rows])
