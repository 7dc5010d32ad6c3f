"""The test scores of `train graphs`, and the epoch time of its network beside PyG's GINE."""

import argparse
from pathlib import Path

from bench.common import data_folder, hiergraph, print_header, print_row, run_json
from bench.speed import peer_python

# Those with a given split, and their scores. The others are scored by accuracy over ten folds.
GIVEN_SPLITS = {
    "peptides-func": "average_precision",
    "molhiv": "auc",
    "ogbg-molbace": "auc",
    "molesol": "rmse",
}
CROSS_VALIDATED = ("MUTAG", "PROTEINS", "NCI1", "DD", "COLLAB")
BASELINES = ("flat", "network", "flat_network", "random_forest", "boosted_trees", "weisfeiler_lehman")


def find_dataset(name: str) -> Path:
    return next((data_folder() / "collections").glob(f"{name}*"))


def print_scores(name: str, options: list[str]) -> None:
    metric = GIVEN_SPLITS.get(name, "accuracy")

    def format_score(scores: dict[str, float]) -> str:
        if metric not in scores:
            return ""
        return f"{scores[metric]:.3f}" if metric == "rmse" else f"{100 * scores[metric]:.1f}"

    repeats = ("--runs", 3) if name in GIVEN_SPLITS else ("--folds", 10)
    summary = hiergraph("train", "graphs", find_dataset(name), *repeats, *options)
    print_row(
        f"{name}, {metric}",
        f"{format_score(summary['test'])} ± {format_score(summary['test_deviation'])}",
        *(format_score(summary["baselines"].get(baseline, {})) for baseline in BASELINES),
        f"{summary['peak_mb']:,.0f}",
    )


def print_epoch_times(name: str, threads: int) -> None:
    """Both networks have 3 layers of width 64, and 32 graphs in a batch. Only ours also validates."""
    directory, peer = find_dataset(name), Path(__file__).parent / "peer"
    shared = ("--width", 64, "--layers", 3, "--batch-graphs", 32, "--threads", threads)
    summary = hiergraph("train", "graphs", directory, *shared, "--epochs", 5, "--no-baselines")
    own = summary["seconds"]["network"] / summary["epochs"]
    gine = run_json(peer_python(peer), "-B", peer / "gine.py", directory, *shared)["epoch_wall_seconds"]
    print_header("seconds per epoch", "hiergraph", "GINE", "ratio")
    print_row(name, f"{own:.2f}", f"{gine:.2f}", f"{gine / own:.1f}x")


def main() -> None:
    names = [*GIVEN_SPLITS, *CROSS_VALIDATED]
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to hiergraph.")
    parser.add_argument("--case", action="append", choices=names, help="all unless given")
    parser.add_argument("--epoch-time", choices=list(GIVEN_SPLITS), help="time an epoch on this, and stop")
    arguments, options = parser.parse_known_args()
    if arguments.epoch_time:
        print_epoch_times(arguments.epoch_time, threads=2)
        return
    print_header("case", "hiergraph", *(name.replace("_", " ") for name in BASELINES), "peak MB")
    for name in arguments.case or names:
        print_scores(name, options)


if __name__ == "__main__":
    main()
