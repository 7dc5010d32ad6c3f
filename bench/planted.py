"""Writes a large graph with a planted hierarchy, as a folder that hiergraph reads.

Communities nest four deep. A node's label mostly follows its finest community, and its features give only a
weak hint of the label. Memory grows with the nodes alone: edges and features are made a chunk at a time.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

CHUNK = 1 << 21  # edges, or feature values
FINEST_SIZE, BRANCHES = 40, 8  # on average
# How often an edge is drawn within a community of each level, and last within the whole graph. Repeats are
# dropped, which thins the finest level most.
REACH = (0.62, 0.17, 0.08, 0.05, 0.08)
INHERITED = 0.5  # the share of finest communities that take their parent's class
LABEL_NOISE = 0.15  # the share of nodes that draw a class of their own
SIGNAL = 1.55  # the length of a class's mean, in deviations of the noise


def uneven_groups(items: int, mean_size: float, rng: np.random.Generator) -> Numbers:
    """The group of each item. Groups are runs of consecutive items, of log-normal lengths."""
    ends = rng.lognormal(sigma=0.5, size=max(1, round(items / mean_size))).cumsum()
    sizes = np.diff(np.rint(ends * (items / ends[-1])).astype(np.int64), prepend=0)
    return np.repeat(np.arange(np.count_nonzero(sizes)), sizes[sizes > 0])


class Planted:
    """Nodes are numbered by community here, and `ids` hides that order in the files."""

    def __init__(self, nodes: int, seed: int) -> None:
        self.rng = rng = np.random.default_rng(seed)
        self.ids = rng.permutation(nodes)
        self.finest = uneven_groups(nodes, FINEST_SIZE, rng)
        # Each end of an edge is a ticket drawn at random, so degrees follow the heavy tail of the tickets.
        tickets = np.minimum(2 * (1 + rng.pareto(1.8, nodes)), 4 * np.sqrt(nodes)).astype(np.int64)
        self.holder = np.repeat(np.arange(nodes, dtype=np.int32), tickets)
        self.first_ticket = np.concatenate([[0], tickets.cumsum()])

        branches = np.clip((nodes / FINEST_SIZE) ** (1 / (len(REACH) - 1)), 2, BRANCHES)
        self.ancestors = [np.arange(self.finest[-1] + 1)]  # for each level, of each finest community
        for _ in REACH[2:]:
            below = self.ancestors[-1]
            self.ancestors.append(uneven_groups(below[-1] + 1, branches, rng)[below])
        self.ancestors.append(np.zeros_like(self.ancestors[0]))
        starts = self.first_ticket[np.searchsorted(self.finest, np.arange(self.finest[-1] + 2))]
        # The range of each ancestor's tickets.
        self.low, self.high = (
            np.array([starts[np.searchsorted(groups, groups, side)] for groups in self.ancestors])
            for side in ("left", "right")
        )

    def draw(self, begin: int, end: int, count: int) -> Numbers:
        """About `count` edges, with repeats, from the nodes in a range: source << 32 | target."""
        tickets = self.rng.integers(self.first_ticket[begin], self.first_ticket[end], 2 * count)
        sources = self.holder[tickets].astype(np.int64)
        within = self.rng.choice(len(REACH), len(sources), p=REACH), self.finest[sources]
        targets = self.holder[self.rng.integers(self.low[within], self.high[within])]
        # A pair may be drawn from one of its ends only, so that no two ranges share an edge.
        owned = ((sources < targets) == ((sources ^ targets) & 1)) & (sources != targets)
        return np.asarray((sources << 32 | targets)[owned])

    def edges(self, count: int) -> Iterator[Numbers]:
        """Chunks of distinct edges, as rows of two ids."""
        bounds = np.linspace(0, len(self.ids), count // CHUNK + 2).astype(np.int64)
        quotas = np.diff(np.rint(self.first_ticket[bounds] * (count / len(self.holder))).astype(np.int64))
        for (begin, end), quota in zip(pairwise(bounds), quotas, strict=True):
            pairs = np.empty(0, np.int64)
            while len(pairs) < quota:
                pairs = np.sort(np.concatenate([pairs, self.draw(begin, end, 3 * (quota - len(pairs)) // 2)]))
                pairs = pairs[np.diff(pairs, prepend=-1) != 0]
            pairs = self.rng.permutation(pairs)[:quota]
            yield self.ids[np.column_stack([pairs >> 32, pairs & 0xFFFFFFFF])]

    def labels(self, classes: int) -> Numbers:
        """Of each id."""

        def redrawn(labels: Numbers, share: float) -> Numbers:
            own = self.rng.integers(classes, size=len(labels))
            return np.where(self.rng.random(len(labels)) < share, own, labels)

        parents = self.ancestors[1]
        of_finest = redrawn(self.rng.integers(classes, size=parents[-1] + 1)[parents], 1 - INHERITED)
        labels = np.empty_like(self.ids)
        labels[self.ids] = redrawn(of_finest[self.finest], LABEL_NOISE)
        return labels


def csv_lines(pairs: NDArray[np.uint32]) -> bytes:
    width = len(str(pairs.max(initial=0)))
    letters = np.zeros((*pairs.shape, width + 1), np.uint8)
    letters[..., width] = list(b",\n")
    for place in range(1, width + 1):
        letters[..., width - place] = (pairs % 10 + ord("0")) * ((pairs > 0) | (place == 1))
        pairs = pairs // 10
    return letters.tobytes().replace(b"\0", b"")


def write_edges(path: Path, graph: Planted, count: int) -> None:
    """Shuffles the rows through scratch files: each chunk is dealt among them, and then each is shuffled."""
    with ExitStack() as stack, path.open("wb") as file:
        piles = [
            stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
            for _ in range(min(count // CHUNK + 1, 512))
        ]
        for chunk in graph.edges(count):
            for pile, share in zip(piles, np.array_split(chunk.astype(np.uint32), len(piles)), strict=True):
                pile.write(share.tobytes())
        file.write(b"source,target\n")
        for pile in piles:
            pile.seek(0)
            rows = graph.rng.permutation(np.frombuffer(pile.read(), np.uint64))
            file.write(csv_lines(rows.view(np.uint32).reshape(-1, 2)))
            pile.close()


def write_nodes(path: Path, labels: Numbers, share: float, rng: np.random.Generator) -> None:
    parts = ("train", "val", "test")
    with path.open("w", newline="") as file:
        file.write("id,label,split\n")
        for first in range(0, len(labels), CHUNK):
            own = labels[first : first + CHUNK].tolist()
            part_of = rng.choice(4, len(own), p=[0.6 * share, 0.2 * share, 0.2 * share, 1 - share]).tolist()
            file.writelines(
                f"{node},c{label},{parts[part]}\n" if part < len(parts) else f"{node},,\n"
                for node, (label, part) in enumerate(zip(own, part_of, strict=True), first)
            )


def write_features(path: Path, labels: Numbers, width: int, rng: np.random.Generator) -> None:
    means = rng.standard_normal((labels.max() + 1, width), np.float32)
    means *= SIGNAL / np.linalg.norm(means, axis=1, keepdims=True)
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(labels), width)}
        np.lib.format.write_array_header_1_0(file, header)
        for own in np.array_split(labels, len(labels) * width // CHUNK + 1):
            file.write((means[own] + rng.standard_normal((len(own), width), np.float32)).tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--edges", type=int, help="distinct ones; by default ten for each node")
    parser.add_argument("--features", type=int, default=64, help="0 writes no features.npy")
    parser.add_argument("--classes", type=int, default=16)
    parser.add_argument("--labelled", type=float, default=0.1, help="the share of nodes with a label")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    edges = 10 * options.nodes if options.edges is None else options.edges
    if not (0 < options.nodes < 2**31 and 0 < edges <= options.nodes**2 / 10):
        parser.error("--nodes must be from 1 to 2^31 - 1, and --edges from 1 to a tenth of its square")
    if options.classes < 1 or options.features < 0 or options.seed < 0 or not 0 <= options.labelled <= 1:
        parser.error("--classes must be 1 or more, --features and --seed 0 or more, and --labelled 0 to 1")

    options.folder.mkdir(parents=True, exist_ok=True)
    graph = Planted(options.nodes, options.seed)
    write_edges(options.folder / "edges.csv", graph, edges)
    labels = graph.labels(options.classes)
    write_nodes(options.folder / "nodes.csv", labels, options.labelled, graph.rng)
    if options.features > 0:
        write_features(options.folder / "features.npy", labels, options.features, graph.rng)


if __name__ == "__main__":
    main()
