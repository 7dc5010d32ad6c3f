"""Generated tasks, written as folders that hiergraph reads."""

import csv
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from bench.common import hiergraph


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def make_drifting_log(
    user_count: int = 3000, item_count: int = 2000, row_count: int = 60_000, seed: int = 0
) -> list[tuple[str, str, int]]:
    """Returns rows of user, item and time. Users join over time and change their genre, and items fade."""
    genre_count, step_count = 8, 100
    rng = np.random.default_rng(seed)
    item_genres, user_genres = (
        rng.integers(genre_count, size=item_count),
        rng.integers(genre_count, size=user_count),
    )
    release_steps, appeal = rng.uniform(-20, step_count, item_count), rng.lognormal(size=item_count)
    rows: list[tuple[str, str, int]] = []
    for step in range(step_count):
        changes = rng.random(user_count) < 0.02
        user_genres[changes] = rng.integers(genre_count, size=changes.sum())
        popularity = appeal * np.exp((release_steps - step) / 15) * (release_steps <= step)
        for user in rng.integers(
            user_count * (step + step_count) // (2 * step_count), size=row_count // step_count
        ):
            weights = popularity * np.where(item_genres == user_genres[user], 10, 1)
            rows.append((f"u{user}", f"i{rng.choice(item_count, p=weights / weights.sum())}", len(rows)))
    return rows


def long_range(folder: Path, paths: int = 300, hops: int = 30, seed: int = 0) -> Path:
    """Paths whose first node has a colour; the four last nodes, `hops` or more away, must name it."""
    rng = np.random.default_rng(seed)
    length = hops + 4
    edges, nodes = [], []
    for path in range(paths):
        ids = rng.permutation(length) + path * length
        colour = ["red", "blue"][path % 2]
        split = ["train", "train", "train", "val", "test"][path // 2 % 5]
        edges += list(pairwise(ids))
        for step, node in enumerate(ids):
            asked = step >= hops
            nodes.append((node, colour if step == 0 else "", colour if asked else "", split if asked else ""))
    write_table(folder / "edges.csv", ["source", "target"], edges)
    write_table(folder / "nodes.csv", ["id", "colour", "label", "split"], nodes)
    return folder


def multi_label_collection(folder: Path, graphs: int = 40, seed: int = 0) -> Path:
    """Graphs of small modules. A node has labels for its module's hidden traits and for its own features."""
    rng = np.random.default_rng(seed)
    edges, nodes = [], []
    for graph in range(graphs):
        modules, size = int(rng.integers(4, 10)), 20
        module = np.repeat(np.arange(modules), size)
        traits = rng.standard_normal((modules, 4))[module]
        features = traits + 1.5 * rng.standard_normal(traits.shape)
        has = np.column_stack([traits > 0, features[:, :2] > 1])
        for v, own in enumerate(module):
            others = [
                *(own * size + rng.integers(size, size=2)),
                *rng.integers(len(module), size=int(rng.random() < 0.4)),
            ]
            edges += [(f"g{graph}-{v}", f"g{graph}-{u}") for u in others]
            label = ";".join(f"t{i}" for i in np.flatnonzero(has[v]))
            nodes.append((f"g{graph}-{v}", f"g{graph}", label, *features[v].round(3)))
    write_table(folder / "edges.csv", ["source", "target"], edges)
    write_table(folder / "nodes.csv", ["id", "graph", "label", "a", "b", "c", "d"], nodes)
    return folder


def feature_options(graph: Path, folder: Path) -> list[object]:
    """Gives a graph without features 128 random ones, as the peers do: good for timing only."""
    if any(graph.glob("features.*")):
        return []
    nodes = hiergraph("inspect", graph)["data"]["nodes"]
    np.save(folder / "random.npy", np.random.default_rng(0).standard_normal((nodes, 128), np.float32))
    return ["--features", folder / "random.npy"]
