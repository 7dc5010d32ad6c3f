"""Times reading beside pandas, from Parquet and frames, and its growth with the size of the file."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from bench.common import hiergraph, print_header, print_row
from hiergraph import Graph

EDGES_PER_NODE = 10
REPEAT_COUNT = 2

# What comes first, a line for each node, what comes between, a line for each edge, and what comes last.
FORMATS = {
    "csv": ("source,target\n", "", "", "{},{}\n", ""),
    "mtx": ("%%MatrixMarket matrix coordinate pattern general\n{0} {0} {1}\n", "", "", "{} {}\n", ""),
    "net": ("*Vertices {0}\n", '{0} "v{0}"\n', "*Edges\n", "{} {}\n", ""),
    "gml": ("graph [\n", "node [ id {} ]\n", "", "edge [ source {} target {} ]\n", "]\n"),
    "graphml": (
        "<graphml><graph>",
        '<node id="{}"/>\n',
        "",
        '<edge source="{}" target="{}"/>\n',
        "</graph></graphml>",
    ),
    "gexf": (
        "<gexf><graph><nodes>",
        '<node id="{}"/>\n',
        "</nodes><edges>",
        '<edge source="{}" target="{}"/>\n',
        "</edges></graph></gexf>",
    ),
}


def write(path: Path, rows: int, name_of: Callable[[int], str] = str) -> Path:
    start, node, middle, edge, end = FORMATS[path.suffix[1:]]
    names = [name_of(v + 1) for v in range(rows // EDGES_PER_NODE)]
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(start.format(len(names), rows) + "".join(map(node.format, names)) + middle)
        for _ in range(100):  # in parts, since a child's peak memory starts at its parent's
            sources, targets = (
                [names[v] for v in ends] for ends in rng.integers(len(names), size=(2, rows // 100)).tolist()
            )
            file.write("".join(map(edge.format, sources, targets)))
        file.write(end)
    return path


def time_growth(folder: Path) -> None:
    print_header("format", "300,000 edges: s / MB", "3 million: s / MB")
    for extension in FORMATS:
        runs = [hiergraph("inspect", write(folder / f"g.{extension}", rows)) for rows in (300_000, 3_000_000)]
        print_row(extension, *(f"{run['seconds']['load']:.2f} / {run['peak_mb']:.0f}" for run in runs))


def time_beside_pandas(folder: Path) -> None:
    print_header("10 million rows", "ours, s", "pandas, s", "ratio")
    kinds: dict[str, Callable[[int], str]] = {
        "numeric ids": str,
        "text ids": lambda v: f"user_{v * 2654435761 % 2**40:x}",
    }
    for kind, name_of in kinds.items():
        path = write(folder / "edges.csv", 10_000_000, name_of)
        own = hiergraph("inspect", path)["seconds"]["load"]
        start = time.perf_counter()
        frame = pd.read_csv(path)
        pd.factorize(pd.concat([frame["source"], frame["target"]]))
        theirs = time.perf_counter() - start
        print_row(kind, f"{own:.2f}", f"{theirs:.2f}", f"{theirs / own:.1f}x")


def time_call(function: Callable[[], object]) -> str:
    """Returns the least wall and CPU seconds of REPEAT_COUNT calls."""
    times = []
    for _ in range(REPEAT_COUNT):
        wall, cpu = time.perf_counter(), time.process_time()
        function()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return " / ".join(f"{min(seconds):.2f}" for seconds in zip(*times, strict=True))


def time_inputs(title: str, frame: pl.DataFrame, load: Callable[[object], object], directory: Path) -> None:
    csv, parquet = directory / "table.csv", directory / "table.parquet"
    frame.write_csv(csv)
    pandas_frame = frame.to_pandas()
    pandas_frame.to_parquet(parquet)
    calls = [partial(load, table) for table in (csv, parquet, pandas_frame, frame)]
    print_row(title, *map(time_call, [*calls, partial(pd.read_csv, csv), partial(pd.read_parquet, parquet)]))


def time_typed_inputs(directory: Path) -> None:
    print_header(
        "wall / CPU, s",
        "CSV",
        "Parquet",
        "pandas frame",
        "Polars frame",
        "`pandas.read_csv`",
        "`pandas.read_parquet`",
    )
    rng = np.random.default_rng(0)
    row_count = 10_000_000
    edges = pl.DataFrame(
        {end: rng.integers(row_count // EDGES_PER_NODE, size=row_count) for end in ("source", "target")}
    )
    scattered = pl.all() * 2654435761 % 2**40
    selections: dict[str, list[pl.Expr | pl.Series]] = {
        "ids from 0": [pl.all()],
        "ids from 0, weights": [pl.all(), pl.Series("weight", rng.random(row_count))],
        "64-bit ids": [scattered * 2**22],
        "text ids": [("user_" + scattered.cast(pl.String)).name.keep()],
    }
    for kind, columns in selections.items():
        time_inputs(f"10 million edges, {kind}", edges.select(columns), Graph, directory)
    nodes = pl.DataFrame(rng.normal(size=(20_000, 768)).astype(np.float32)).with_row_index("id")
    time_inputs("20,000 nodes, 768 columns", nodes, partial(Graph, [(0, 1), (1, 2)]), directory)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_growth(Path(scratch))
        time_beside_pandas(Path(scratch))
        time_typed_inputs(Path(scratch))
