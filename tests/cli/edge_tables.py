"""Edge tables with labels."""

import numpy as np


def make_edges(row_count=1500, node_count=120, seed=0):
    """Returns the columns source and target, with distinct pairs, and a random generator."""
    random = np.random.default_rng(seed)
    pairs = random.choice(node_count * node_count, row_count, replace=False)
    return {"source": pairs // node_count, "target": pairs % node_count}, random


def make_ratings(row_count=1500):
    """Returns edges whose `rating` is the sum of a bias of each endpoint and noise."""
    columns, random = make_edges(row_count)
    biases = random.normal(size=(2, 120))
    ratings = (
        biases[0, columns["source"]] + biases[1, columns["target"]] + 0.3 * random.normal(size=row_count)
    )
    return columns | {"rating": ratings.round(2)}


def write_edges(hg, columns, name="edges.csv"):
    hg.write(name, [tuple(columns), *zip(*columns.values(), strict=True)])
    return name
