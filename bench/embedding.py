"""UHGR's mean test scores beside the baselines: five seeds for nodes, and ten folds for graphs."""

import argparse
from pathlib import Path

from bench.common import data_folder, graph_folder, hiergraph, print_header, print_row

BASELINES = ("flat", "untrained", "features_only", "weisfeiler_lehman")
CITATIONS = ("cora", "citeseer", "pubmed")
COLLECTIONS = ("MUTAG", "PROTEINS", "NCI1", "DD", "COLLAB")


def collection(name: str) -> Path:
    return next((data_folder() / "collections").glob(f"{name}*"))


def cases() -> dict[str, tuple[object, ...]]:
    found: dict[str, tuple[object, ...]] = {}
    for name in CITATIONS:
        found[name] = ("embedding", graph_folder(name), "--runs", 5)
    for name in COLLECTIONS:
        found[name] = ("embedding", collection(name), "--folds", 10)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to hiergraph.")
    parser.add_argument("--case", action="append", choices=list(cases()), help="all unless given")
    arguments, options = parser.parse_known_args()
    print_header("case", "hiergraph", *(name.replace("_", " ") for name in BASELINES), "clusters")
    for name in arguments.case or cases():
        summary = hiergraph("train", *cases()[name], *options)
        score = "accuracy"
        own = f"{100 * summary['test'][score]:.1f}"
        if score in summary["test_deviation"]:
            own += f" ± {100 * summary['test_deviation'][score]:.1f}"
        baselines = [summary["baselines"].get(baseline) for baseline in BASELINES]
        clusters = "; ".join(
            " / ".join(f"{100 * level[key]:.0f}" for key in ("connected", "nmi") if key in level)
            for level in summary["clusters"]
        )
        print_row(name, own, *(f"{100 * b[score]:.1f}" if b else "" for b in baselines), clusters)


if __name__ == "__main__":
    main()
