"""Edge labels: hiergraph beside LightGBM on the endpoints' out-of-fold aggregates, on the same splits."""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from bench.common import data_folder, hiergraph, print_header, print_row

FOLD_COUNT = 10
PEER_GRID = [(leaves, min_rows) for leaves in (7, 15, 63) for min_rows in (20, 100)]


def generate_ratings(row_count: int = 100_000) -> pd.DataFrame:
    """Returns stars from 1 to 5, from biases and 6 factors, with skewed activity of users and items."""
    random = np.random.default_rng(0)
    counts = {"user": row_count // 60, "item": row_count // 100}
    activities = {name: random.lognormal(size=count) for name, count in counts.items()}
    edges = pd.DataFrame(
        {name: random.choice(len(p), row_count, p=p / p.sum()) for name, p in activities.items()}
    )
    edges = edges.drop_duplicates(ignore_index=True)
    users, items = (random.normal(size=(counts[name], 7))[edges[name]] for name in counts)
    signal = 0.4 * (users[:, 0] + items[:, 0]) + 0.25 * (users[:, 1:] * items[:, 1:]).sum(axis=1)
    stars = np.rint(3.3 + signal + 0.6 * random.normal(size=len(edges))).clip(1, 5).astype(int)
    return pd.DataFrame(
        {"source": "u" + edges.user.astype(str), "target": "i" + edges.item.astype(str), "label": stars}
    )


def aggregate_labels(
    queries: pd.DataFrame, known: pd.DataFrame, edges: pd.DataFrame, adds_reverse: bool
) -> pd.DataFrame:
    """Returns the degree and the statistics of the `known` labels, for each endpoint in each direction."""
    columns = {}
    for role in ("source", "target"):
        groups = known.groupby(role).label
        totals = groups.agg(["count", "sum", "mean", "std", "min", "max", "median"])
        totals["shrunk_mean"] = (totals["sum"] + 3 * known.label.mean()) / (totals["count"] + 3)
        totals["low_fraction"] = (known.label < min(known.label.median(), 1)).groupby(known[role]).mean()
        for endpoint in ("source", "target"):
            columns[f"{endpoint}_{role}_degree"] = queries[endpoint].map(edges[role].value_counts())
            columns |= {f"{endpoint}_{role}_{name}": queries[endpoint].map(totals[name]) for name in totals}
    if adds_reverse:
        reverse = pd.MultiIndex.from_frame(queries[["target", "source"]])
        columns["reverse"] = known.groupby(["source", "target"]).label.mean().reindex(reverse).to_numpy()
    return pd.DataFrame(columns, index=queries.index).astype(float)


def run_peer(edges: pd.DataFrame, is_binary: bool, adds_reverse: bool, seed: int) -> dict[str, float]:
    """Tunes on the validation rows, whose labels are then input for the test rows, as in hiergraph."""
    train, validation, test = (edges[edges.split == part] for part in ("train", "val", "test"))
    folds = np.random.default_rng(seed).integers(FOLD_COUNT, size=len(train))
    features = pd.concat(
        aggregate_labels(train[folds == fold], train[folds != fold], edges, adds_reverse)
        for fold in range(FOLD_COUNT)
    ).loc[train.index]
    validation_features = aggregate_labels(validation, train, edges, adds_reverse)
    parameters = {
        "objective": "binary" if is_binary else "l2",
        "learning_rate": 0.04,
        "feature_fraction": 0.5,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "lambda_l2": 5,
        "seed": seed,
        "num_threads": 1,
        "verbose": -1,
    }
    boosters = [
        lightgbm.train(
            parameters | {"num_leaves": leaves, "min_data_in_leaf": min_rows},
            lightgbm.Dataset(features, train.label),
            1500,
            [lightgbm.Dataset(validation_features, validation.label)],
            callbacks=[lightgbm.early_stopping(40, verbose=False)],
        )
        for leaves, min_rows in PEER_GRID
    ]
    best = min(boosters, key=lambda booster: min(booster.best_score["valid_0"].values()))
    predictions = np.asarray(
        best.predict(aggregate_labels(test, pd.concat([train, validation]), edges, adds_reverse))
    )
    if is_binary:
        return {
            "auc": roc_auc_score(test.label, predictions),
            "average_precision": average_precision_score(test.label, predictions),
        }
    errors = predictions - test.label
    return {"rmse": float(np.sqrt((errors**2).mean())), "mae": errors.abs().mean()}


def compare(name: str, edges: pd.DataFrame, seed_count: int, directory: Path) -> None:
    is_binary = edges.label.nunique() == 2
    edges.to_csv(directory / "edges.csv", index=False)
    scores: dict[str, list[dict[str, Any]]] = {}
    for seed in range(seed_count):
        summary = hiergraph(
            "train", "edges", directory / "edges.csv", "--label-type", "class" if is_binary else "number",
            "--seed", seed, "--threads", 1, "--save-split", directory / "split.csv",
        )  # fmt: skip
        split = edges.assign(split=pd.read_csv(directory / "split.csv").split)
        results = {"hiergraph": summary["test"], **summary["baselines"]}
        results["LightGBM"] = run_peer(split, is_binary, False, seed)
        results["LightGBM with the reverse label"] = run_peer(split, is_binary, True, seed)
        for model, result in results.items():
            scores.setdefault(model, []).append(result)
    metrics = ("auc", "average_precision") if is_binary else ("rmse", "mae")
    print_header(name, *metrics, f"{metrics[0]} by seed")
    for model, runs in scores.items():
        means = (f"{statistics.mean(run[metric] for run in runs):.4f}" for metric in metrics)
        print_row(model, *means, " ".join(f"{run[metrics[0]]:.3f}" for run in runs))


def load_edges(name: str) -> pd.DataFrame:
    if name == "generated":
        return generate_ratings()
    edges = pd.read_csv(data_folder() / "temporal/bitcoin-otc/edges.csv.gz")
    return edges[["source", "target"]].assign(
        label=edges.rating if name == "rating" else (edges.rating < 0).astype(int)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["rating", "sign", "generated"])
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        for name in arguments.names:
            compare(name, load_edges(name), arguments.seeds, Path(directory))


if __name__ == "__main__":
    main()
