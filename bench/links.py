"""Link prediction: mean test scores over seeds, and the recall and cost of the search for candidates."""

import argparse
import csv
import statistics
import tempfile
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from bench.accuracy import percent, public
from bench.common import data_folder, graph_folder, hiergraph, print_header, print_row
from bench.generated import make_drifting_log, write_table

Runs = list[dict[str, Any]]


def papers_and_words(path: Path) -> Path:
    words = np.load(graph_folder("cora") / "features.npz")
    papers = np.repeat(np.arange(words["shape"][0]), np.diff(words["indptr"]))
    write_table(
        path,
        ["source", "target"],
        [(f"p{p}", f"w{w}") for p, w in zip(papers, words["indices"], strict=True)],
    )
    return path


def train(data: object, seeds: int, *options: object) -> Runs:
    return [hiergraph("train", "links", data, "--seed", seed, *options) for seed in range(seeds)]


def format_scores(runs: Runs, score: str, baselines: tuple[str, ...]) -> list[str]:
    means = (statistics.mean(run["baselines"][name][score] for run in runs) for name in baselines)
    return [percent([run["test"][score] for run in runs]), *(f"{100 * mean:.1f}" for mean in means)]


def report_logs(scratch: Path, seeds: int) -> None:
    print_header("log", "Recall@10", "flat", "recent popularity", "most recent contact", "degrees")
    write_table(scratch / "drifting-tastes.csv", ["user", "item", "time"], make_drifting_log())
    public_logs = [data_folder() / "temporal" / name for name in ("uci-messages", "bitcoin-otc")]
    for data in [*public_logs, scratch / "drifting-tastes.csv"]:
        runs = train(data, seeds, "--time", "time")
        baselines = ("flat", "popularity", "most_recent_contact", "degrees")
        print_row(f"{data.stem} ({seeds})", *format_scores(runs, "recall_at_10", baselines))


def report_gowalla(scratch: Path) -> None:
    data, model = graph_folder("gowalla"), scratch / "gowalla.hg"
    runs = train(data, 1, "--sides", 2, "-o", model)
    print_header("gowalla", "this model", "flat", "item neighbours", "popularity")
    for score in ("recall_at_20", "ndcg_at_20"):
        print_row(score, *format_scores(runs, score, ("flat", "item_neighbours", "popularity")))
    seconds = hiergraph("predict", model, data, "--top", 20, "-o", scratch / "top.csv")["seconds"]["total"]
    print(
        f"\nTraining takes {runs[0]['seconds']['total']:.0f} s, and the top 20 for all users {seconds:.0f} s."
    )


def report_scaling(scratch: Path) -> None:
    """Each source has 8 edges, whose targets follow Zipf's law. One model serves both sizes."""
    print_header("sides", "5,000 sources, s", "50,000 sources, s", "ratio")
    rng = np.random.default_rng(0)
    for sides in (1, 2):
        seconds: list[float] = []
        for count in (5000, 50_000):
            data, model = scratch / f"zipf-{count}.csv", scratch / "zipf.hg"
            weights = 1 / np.arange(1, count + 1)
            targets = rng.choice(count, 8 * count, p=weights / weights.sum())
            write_table(data, ["source", "target"], zip(np.arange(8 * count) // 8, targets, strict=True))
            if not seconds:
                train(
                    data,
                    1,
                    "--sides",
                    sides,
                    "--featureless",
                    "structure",
                    "--epochs",
                    2,
                    "--no-baselines",
                    "-o",
                    model,
                )
            seconds.append(hiergraph("predict", model, data, "-o", scratch / "top.csv")["seconds"]["total"])
        print_row(sides, *(f"{value:.1f}" for value in (*seconds, seconds[1] / seconds[0])))


def report_default(name: str, data: object, seeds: int, *options: object) -> None:
    runs = train(data, seeds, *options)
    neighbours = "adamic_adar" if "adamic_adar" in runs[0]["baselines"] else "item_neighbours"
    cells = []
    for score, baselines in [
        ("recall_at_10", ("flat", neighbours, "popularity")),
        ("hits_at_10", ("flat",)),
        ("auc", ("flat",)),
    ]:
        cells += format_scores(runs, score, baselines)
    print_row(f"{name} ({seeds})", *cells)


def read_offers(path: Path) -> list[tuple[int, int, float]]:
    with path.open() as table:
        return [
            (int(row["source"]), int(row["target"]), float(row["score"])) for row in csv.DictReader(table)
        ]


def report_recall(scratch: Path) -> None:
    data, model, pairs, output = (
        graph_folder("cora"),
        scratch / "m.hg",
        scratch / "pairs.csv",
        scratch / "out.csv",
    )
    nodes = train(data, 1, "-o", model, "--no-baselines")[0]["data"]["nodes"]
    known = set(map(tuple, np.sort(np.loadtxt(data / "edges.csv", int, delimiter=",", skiprows=1)).tolist()))
    write_table(
        pairs, ["source", "target"], (pair for pair in combinations(range(nodes), 2) if pair not in known)
    )
    hiergraph("predict", model, data, "--pairs", pairs, "-o", output)
    scored = defaultdict(list)
    for a, b, score in read_offers(output):
        scored[a].append((-score, b))
        scored[b].append((-score, a))
    best = {(a, b) for a, others in scored.items() for _, b in sorted(others)[:10]}
    hiergraph("predict", model, data, "--top", 10, "-o", output)
    found = sum((a, b) in best for a, b, _ in read_offers(output))
    print(f"\nOn Cora, --top 10 finds {found / len(best):.1%} of what scoring all pairs gives.")


def report_search_cost(model: Path) -> None:
    run = hiergraph("predict", model, graph_folder("com-dblp"), "--top", 10, "-o", model.with_suffix(".csv"))
    print(
        f"\ncom-DBLP, --top 10 for all nodes: {run['seconds']['total']:.0f} s and {run['peak_mb']:,.0f} MB."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = parser.parse_args().seeds
    with tempfile.TemporaryDirectory() as plain, tempfile.TemporaryDirectory() as other:
        scratch = Path(other)
        print_header(
            "case", "Recall@10", "flat", "neighbours", "popularity", "Hits@10", "flat", "AUC", "flat"
        )
        for name, data in [
            ("grid", "example:grid"),
            ("power", graph_folder("power")),
            ("cora, no features", public("cora", features=False)(Path(plain), 0)),
            ("cora", graph_folder("cora")),
        ]:
            report_default(name, data, seeds)
        report_default("lastfm-asia", graph_folder("lastfm-asia"), min(seeds, 3))
        report_default("cora's papers and words", papers_and_words(scratch / "words.csv"), min(seeds, 3))
        report_default("com-dblp", graph_folder("com-dblp"), 1, "-o", scratch / "dblp.hg")
        report_recall(scratch)
        report_search_cost(scratch / "dblp.hg")
        report_gowalla(scratch)
        report_logs(scratch, min(seeds, 3))
        report_scaling(scratch)


if __name__ == "__main__":
    main()
