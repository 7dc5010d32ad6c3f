"""Times each task from files to results through Python, beside the command line's two commands.

It then times the requests to a bound link model.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import hiergraph
from bench.common import PROGRAM, graph_folder, print_header, print_row
from bench.embedding import collection

ESTIMATORS = {
    "nodes": hiergraph.NodeClassifier,
    "links": hiergraph.LinkPredictor,
    "embedding": hiergraph.Embedder,
    "graphs": hiergraph.GraphClassifier,
}


def through_python(task: str, data: Path | str, epochs: int) -> None:
    graph = hiergraph.read(data)
    model: Any = ESTIMATORS[task](epochs=epochs, no_baselines=True).fit(graph)
    model.transform(graph) if task == "embedding" else model.predict(graph)


def through_commands(task: str, data: Path | str, epochs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        run([PROGRAM, "train", task, data, "--epochs", str(epochs), "--no-baselines", "-o", "m.hg"])
        run([PROGRAM, "embed" if task == "embedding" else "predict", "m.hg", data, "-o", "out.npy"])


def seconds(job: Callable[[str, Path | str, int], None], case: tuple[str, Path | str, int]) -> float:
    start = time.perf_counter()
    job(*case)
    return time.perf_counter() - start


def measure_milliseconds(request: Callable[[Any], object], arguments: Any) -> list[float]:
    times = []
    for argument in arguments:
        start = time.perf_counter()
        request(argument)
        times.append(1000 * (time.perf_counter() - start))
    return times


def report_serving(model: Any = None) -> None:
    """On gowalla's training edges. 200 users are left out, and then added with `add_edges`."""
    edges = pd.read_csv(graph_folder("gowalla") / "edges.csv.gz").query("split != 'test'")[["user", "item"]]
    users = np.random.default_rng(0).permutation(edges["user"].unique())
    new_users, known_users = users[:200], users[200:1200]
    graph = hiergraph.Graph(edges[~edges["user"].isin(new_users)], sides=2)
    model = model or hiergraph.LinkPredictor(no_baselines=True).fit(graph)
    bound = model.bind(graph)
    batches = [edges[edges["user"] == user] for user in new_users]
    print_header("request", "median, ms", "99th percentile, ms")
    for name, request, arguments in [
        ("model.predict, one user", lambda user: model.predict(graph, for_=[user]), known_users[:3]),
        ("model.bind", model.bind, [graph] * 3),
        ("top 10 of one user", lambda user: bound.predict(for_=[user]), known_users),
        ("one pair", lambda user: bound.predict([(user, 0)]), known_users),
        ("add_edges, one user", bound.add_edges, batches),
    ]:
        print_row(
            name, *(f"{t:.2f}" for t in np.percentile(measure_milliseconds(request, arguments), [50, 99]))
        )
    fresh = model.bind(hiergraph.Graph(edges, sides=2))
    lists = [{row[:2] for row in each.predict(for_=new_users).tolist()} for each in (bound, fresh)]
    print(f"\nThe new users' top 10 share {len(lists[0] & lists[1]) / len(lists[1]):.1%} with a new binding.")


if __name__ == "__main__":
    CASES: list[tuple[str, Path | str, int]] = [
        ("nodes", graph_folder("cora"), 200),
        ("nodes", graph_folder("ogbn-arxiv"), 5),
        ("links", "example:grid", 25),
        ("links", graph_folder("lastfm-asia"), 5),
        ("embedding", "example:company", 100),
        ("embedding", graph_folder("ogbn-arxiv"), 2),
        ("graphs", collection("MUTAG"), 10),
        ("graphs", collection("NCI1"), 1),
    ]
    print_header("task", "command line, s", "Python, s", "ratio")
    for case in CASES:
        commands, python = seconds(through_commands, case), seconds(through_python, case)
        print_row(
            f"{case[0]}, {Path(case[1]).name}", f"{commands:.2f}", f"{python:.2f}", f"{python / commands:.2f}"
        )
    report_serving()
