"""Point-in-time predictions: rel-f1 beside LightGBM on hand-built aggregates, and generated databases."""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from bench.common import data_folder, hiergraph, print_header, print_row

CUTOFF = "2010-01-01"  # the start of the test period, where the published scores cut the database
PEER_GRID = [(leaves, min_rows) for leaves in (7, 15, 31) for min_rows in (20, 100)]


def summarize_rows(dates: np.ndarray, values: np.ndarray, time: np.datetime64) -> list[float]:
    """Returns the age, and the counts and means over several windows, of the sorted rows before `time`."""
    count, day = int(dates.searchsorted(time)), np.timedelta64(1, "D")
    starts = [max(count - latest, 0) for latest in (1, 3, 10)] + [0]
    starts += [int(dates.searchsorted(time - days * day)) for days in (60, 365)]
    summary = [(time - dates[count - 1]) / day if count else np.nan]
    for start in starts:
        means = values[start:count].mean(axis=0) if start < count else [np.nan] * values.shape[1]
        summary += [count - start, *means]
    return summary


def group_rows(table: pd.DataFrame, key: str, columns: list[str]) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """Returns the dates and values of each key's rows. An unknown key has none."""
    dates, values = table.date.to_numpy(), table[columns].to_numpy(float)
    groups = {owner: (dates[rows], values[rows]) for owner, rows in table.groupby(key).indices.items()}
    return defaultdict(lambda: (dates[:0], values[:0]), groups)


def build_aggregates(directory: Path, labels: pd.DataFrame) -> np.ndarray:
    """Returns each driver's earlier results, standings and qualifying, and the latest team's results."""
    tables = {
        name: pd.read_csv(directory / f"{name}.csv.gz", parse_dates=["date"]).sort_values("date")
        for name in ("results", "driver_standings", "qualifying")
    }
    tables["results"]["unfinished"] = tables["results"].statusId != 1
    tables["results"]["unclassified"] = tables["results"].position.isna()
    columns = {
        "results": ["unfinished", "unclassified", "positionOrder", "grid", "points", "laps"],
        "driver_standings": ["points", "position", "wins"],
        "qualifying": ["position"],
    }
    by_driver = [group_rows(table, "driverId", columns[name]) for name, table in tables.items()]
    by_constructor = group_rows(tables["results"], "constructorId", columns["results"])
    constructors = group_rows(tables["results"], "driverId", ["constructorId"])
    births = pd.read_csv(directory / "drivers.csv.gz", parse_dates=["dob"], index_col="driverId").dob
    rows = []
    for driver, date in zip(labels.driverId, labels.date, strict=True):
        row, time = [(date - births[driver]).days, date.month], date.to_datetime64()
        for groups in by_driver:
            row += summarize_rows(*groups[driver], time)
        dates, teams = constructors[driver]
        team = teams[dates < time][-1, 0] if np.any(dates < time) else -1
        rows.append(row + summarize_rows(*by_constructor[team], time))
    return np.array(rows)


def run_peer(features: np.ndarray, labels: pd.DataFrame, is_binary: bool, seed_count: int) -> list[float]:
    """Tunes on the validation rows and refits with them, as hiergraph does. Returns the test scores."""
    targets = labels.label.to_numpy()
    train, validation, test = (labels.split.to_numpy() == part for part in ("train", "valid", "test"))
    dataset = lightgbm.Dataset(features[train], targets[train], params={"feature_pre_filter": False})
    held_out = dataset.create_valid(features[validation], targets[validation], params=dataset.params)
    trials = []
    for objective in ["binary"] if is_binary else ["l2", "l1"]:
        for leaves, min_rows in PEER_GRID:
            settings = {
                "objective": objective,
                "metric": "binary_logloss" if is_binary else "l1",
                "num_leaves": leaves,
                "min_data_in_leaf": min_rows,
                "learning_rate": 0.03,
                "feature_fraction": 0.5,
                "num_threads": 1,
                "verbose": -1,
            }
            stopping = lightgbm.early_stopping(50, verbose=False)
            model = lightgbm.train(settings, dataset, 1000, [held_out], callbacks=[stopping])
            trials.append((min(model.best_score["valid_0"].values()), model.best_iteration, settings))
    _, round_count, settings = min(trials, key=lambda trial: trial[0])
    scores = []
    for seed in range(seed_count):
        dataset = lightgbm.Dataset(features[~test], targets[~test])
        predictions = lightgbm.train(settings | {"seed": seed}, dataset, round_count).predict(features[test])
        errors = np.abs(predictions - targets[test])
        scores.append(100 * roc_auc_score(targets[test], predictions) if is_binary else errors.mean())
    return scores


def cut_database(source: Path, destination: Path) -> Path:
    for path in source.iterdir():
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        (table[table.date < CUTOFF] if "date" in table else table).to_csv(
            destination / path.name, index=False
        )
    return destination


def compare_on_formula_one(seed_count: int, runs_peer: bool, runs_hiergraph: bool) -> None:
    full = data_folder() / "temporal" / "rel-f1"
    print_header("task", "database", "model", "test score", "seconds")
    with tempfile.TemporaryDirectory() as scratch:
        for name, directory in (("full", full), ("cut at 2010", cut_database(full, Path(scratch)))):
            for task, metric, scale in (("driver-dnf", "auc", 100), ("driver-position", "mae", 1)):
                path = full.parent / "rel-f1-tasks" / f"task-{task}.csv.gz"
                if runs_hiergraph:
                    summary = hiergraph(
                        "train", "nodes", directory, "--time", "date", "--labels", path, "--runs", seed_count
                    )
                    deviation = summary["test_deviation"].get(metric, 0)
                    score = f"{scale * summary['test'][metric]:.2f} ± {scale * deviation:.2f}"
                    print_row(
                        task, name, "hiergraph", score, f"{summary['seconds']['total'] / seed_count:.0f}"
                    )
                    for baseline, scores in summary["baselines"].items():
                        print_row(task, name, baseline, f"{scale * scores[metric]:.2f}", "")
                if runs_peer:
                    labels = pd.read_csv(path, parse_dates=["date"])
                    scores = run_peer(
                        build_aggregates(directory, labels), labels, metric == "auc", seed_count
                    )
                    print_row(task, name, "LightGBM", f"{statistics.mean(scores):.2f}", "")


def generate_database(directory: Path, row_count: int, has_hub: bool) -> Path:
    """Writes about `row_count` rows of a shop and a tenth as many labels. Returns the path of the labels."""
    random = np.random.default_rng(0)
    customer_count, product_count, day = row_count // 50, row_count // 1000, 86_400
    order_count, start = row_count - customer_count - product_count, 1_600_000_000
    activity = random.lognormal(sigma=0.7, size=customer_count)
    if has_hub:
        activity[0] = activity.sum() / 9
    lifetimes = np.minimum(random.exponential(900, customer_count) + 30, 730) * day
    customers = random.choice(customer_count, order_count, p=activity / activity.sum())
    tables = {
        "customers": {
            "customer_id": np.arange(customer_count),
            "region": random.choice(list("NESW"), customer_count),
        },
        "products": {
            "product_id": np.arange(product_count),
            "price": random.lognormal(3, size=product_count).round(2),
        },
        "orders": {
            "order_id": np.arange(order_count),
            "customer_id": customers,
            "product_id": random.integers(product_count, size=order_count),
            "quantity": random.poisson(1, order_count) + 1,
            "channel": random.choice(["web", "app", "store"], order_count),
            "timestamp": start + (random.random(order_count) * lifetimes[customers]).astype(int),
        },
    }
    (directory / "shop").mkdir()
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(directory / "shop" / f"{name}.csv", index=False)
    queried = random.integers(customer_count, size=row_count // 10)
    times = random.integers(60, 690, size=len(queried)) * day
    labels = {
        "customer_id": queried,
        "timestamp": start + times,
        "label": (lifetimes[queried] < times + 30 * day) * 1,
    }
    pd.DataFrame(labels).to_csv(directory / "labels.csv", index=False)
    return directory / "labels.csv"


def measure_growth(row_counts: list[int], hub_choices: list[bool]) -> None:
    print_header("rows", "hub", "AUC", "seconds", "peak MB")
    for has_hub in hub_choices:
        for row_count in row_counts:
            with tempfile.TemporaryDirectory() as scratch:
                labels = generate_database(Path(scratch), row_count, has_hub)
                summary = hiergraph(
                    "train", "nodes", Path(scratch) / "shop", "--time", "timestamp", "--labels", labels
                )
            figures = (100 * summary["test"]["auc"], summary["seconds"]["total"], summary["peak_mb"])
            print_row(f"{row_count:,}", "yes" if has_hub else "no", *(f"{figure:.1f}" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["hiergraph", "peer", "growth"], help="hiergraph, peer or growth"
    )
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if {"hiergraph", "peer"} & set(arguments.parts):
        compare_on_formula_one(arguments.seeds, "peer" in arguments.parts, "hiergraph" in arguments.parts)
    if "growth" in arguments.parts:
        measure_growth([1_000_000, 10_000_000], [False, True])


if __name__ == "__main__":
    main()
