"""Mean test scores over seeds, with default options, beside the baselines."""

import argparse
import csv
import gzip
import random
import shutil
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench import generated
from bench.common import data_folder, graph_folder, hiergraph, print_header, print_row

BASELINES = ("flat", "boosted_trees", "features_only", "label_spreading")

# Makes the data for one seed in a scratch folder, and gives its path.
Source = Callable[[Path, int], Path]


@dataclass
class Case:
    name: str
    source: Source
    options: tuple[object, ...] = ()
    score: str = "accuracy"


def public(name: str, features: bool = True) -> Source:
    def make(scratch: Path, _seed: int) -> Path:
        if features:
            return graph_folder(name)
        for table in graph_folder(name).glob("*.csv*"):
            shutil.copyfile(table, scratch / table.name)
        return scratch

    return make


def unvalidated(name: str, features: bool) -> Source:
    """Five training labels a class; every other label is for testing."""

    def make(scratch: Path, seed: int) -> Path:
        for file in graph_folder(name).iterdir():
            if features or not file.name.startswith("features"):
                shutil.copyfile(file, scratch / file.name)
        with (scratch / "nodes.csv").open() as table:
            nodes = [(row["id"], row["label"]) for row in csv.DictReader(table)]
        taken: Counter[str] = Counter()
        split = {}
        for node, label in random.Random(seed).sample(nodes, len(nodes)):
            taken[label] += 1
            split[node] = "train" if taken[label] <= 5 else "test"
        rows = [(node, label, split[node]) for node, label in nodes]
        generated.write_table(scratch / "nodes.csv", ["id", "label", "split"], rows)
        return scratch

    return make


def numbered_split(name: str, index: int) -> Source:
    """Replaces the split of a dataset by column `split_{index}` of its table of splits."""

    def make(scratch: Path, _seed: int) -> Path:
        directory = graph_folder(name)
        for file_name in ("edges.csv.gz", "features.npy"):
            shutil.copyfile(directory / file_name, scratch / file_name)
        with gzip.open(directory / "splits.csv.gz", "rt") as table:
            split = {row["id"]: row[f"split_{index}"] for row in csv.DictReader(table)}
        with gzip.open(directory / "nodes.csv.gz", "rt") as table:
            rows = [(row["id"], row["label"], split.get(row["id"], "")) for row in csv.DictReader(table)]
        generated.write_table(scratch / "nodes.csv", ["id", "label", "split"], rows)
        return scratch

    return make


def typed(name: str) -> Source:
    return lambda _scratch, _seed: data_folder() / "typed" / name


def generator(make: Callable[..., Path]) -> Source:
    return lambda scratch, seed: make(scratch, seed=seed)


CITATIONS = ("cora", "citeseer", "pubmed")
FEW_SHOT = (*CITATIONS, "lastfm-asia")
CASES = [
    *(Case(f"{name}, paper preset", public(name), ("--preset", "paper")) for name in CITATIONS),
    Case("us-county (R²)", public("us-county"), score="r2"),
    Case("city-pasadena", public("city-pasadena")),
    *(Case(f"indian-pines, split {index}", numbered_split("indian-pines", index)) for index in range(3)),
    Case("california-housing (R²)", public("california-housing"), score="r2"),
    Case("reddit-fraud (AUC)", public("reddit-fraud"), score="auc"),
    *(Case(name, public(name)) for name in (*CITATIONS, "actor", "lastfm-asia", "email-eu-core")),
    Case("minesweeper (AUC)", public("minesweeper"), score="auc"),
    Case("amazon-photo, 20 a class", public("amazon-photo"), ("--labels-per-class", 20)),
    Case("ogbn-arxiv, no features", public("ogbn-arxiv")),
    *(
        Case(f"{name}, no features, 5 a class", public(name, False), ("--labels-per-class", 5))
        for name in FEW_SHOT
    ),
    *(Case(f"{name}, 5 a class, no validation", unvalidated(name, True)) for name in CITATIONS),
    *(Case(f"{name}, no features, 5 a class, no validation", unvalidated(name, False)) for name in FEW_SHOT),
    Case("hgb-dblp, typed", typed("hgb-dblp")),
    Case("hgb-imdb, typed (micro F1)", typed("hgb-imdb"), score="micro_f1"),
    Case("aifb, typed", typed("aifb")),
    Case("heco-aminer, typed", typed("heco-aminer")),
    Case("proteins-nodes, unseen graphs", public("proteins-nodes")),
    Case(
        "generated multi-label, unseen graphs (micro F1)",
        generator(generated.multi_label_collection),
        score="micro_f1",
    ),
    Case("generated 30-hop task, 2 layers", generator(generated.long_range), ("--layers", 2)),
]


def run(case: Case, seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        return hiergraph("train", "nodes", case.source(Path(scratch), seed), *case.options, "--seed", seed)


def percent(scores: list[float]) -> str:
    deviation = f" ± {100 * statistics.stdev(scores):.1f}" if len(scores) > 1 else ""
    return f"{100 * statistics.mean(scores):.1f}{deviation}"


def report(case: Case, seeds: range) -> None:
    runs = list(map(partial(run, case), seeds))
    baselines = [
        f"{100 * statistics.mean(r['baselines'][name][case.score] for r in runs):.1f}"
        if name in runs[0]["baselines"]
        else ""
        for name in BASELINES
    ]
    seconds = statistics.median(r["seconds"]["total"] for r in runs)
    print_row(case.name, percent([r["test"][case.score] for r in runs]), *baselines, f"{seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="run only the cases with one of these in their name")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    seeds = range(arguments.seeds)

    def wanted(name: str) -> bool:
        return not arguments.cases or any(word in name for word in arguments.cases)

    print_header("case", "hiergraph", "flat", "boosted trees", "features only", "label spreading", "seconds")
    for case in CASES:
        if wanted(case.name):
            report(case, seeds)
    if wanted("communities"):
        print_header("communities --count K", "NMI", "NMI of Louvain's top level")
        for name, count in [
            ("cora", 7),
            ("citeseer", 6),
            ("pubmed", 3),
            ("amazon-photo", 8),
            ("email-eu-core", 42),
        ]:
            runs = [
                hiergraph("communities", graph_folder(name), "--count", count, "--seed", seed)
                for seed in seeds
            ]
            print_row(name, *(percent([r["groupings"][i]["nmi"] for r in runs]) for i in (-1, -2)))


if __name__ == "__main__":
    main()
