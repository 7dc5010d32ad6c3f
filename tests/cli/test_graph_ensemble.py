"""The ensemble of `train graphs`: its inputs, its targets, and the independence of its graphs."""

import csv
import json
import zipfile

import numpy as np
import pytest

SMALL = ("--width", 16, "--epochs", 2)
QUICK = (*SMALL, "--no-baselines")


def make_molecules(count=120, seed=0):
    """Returns the atoms and the bonds of each graph. A bond is a source, a target and a kind."""
    rng = np.random.default_rng(seed)
    return [
        (
            rng.choice(["c", "n", "o"], size).tolist(),
            [(v, int(rng.integers(v)), "single") for v in range(1, size)] + [(0, size - 1, "single")],
        )
        for size in rng.integers(6, 14, count)
    ]


def write_molecules(hg, name, molecules, **graph_columns):
    nodes = [(g, v, atom) for g, (atoms, _) in enumerate(molecules) for v, atom in enumerate(atoms)]
    edges = [(g, *bond) for g, (_, bonds) in enumerate(molecules) for bond in bonds]
    hg.write(f"{name}/nodes.csv", [("graph", "id", "atom"), *nodes])
    hg.write(f"{name}/edges.csv", [("graph", "source", "target", "bond"), *edges])
    columns = {"graph": range(len(molecules))} | graph_columns
    hg.write(f"{name}/graphs.csv", [tuple(columns), *zip(*columns.values(), strict=True)])
    return name


def add_double_bonds(molecules):
    """Makes one bond of every second molecule a double bond. Returns the molecules and their labels."""
    for _, bonds in molecules[::2]:
        bonds[2] = (*bonds[2][:2], "double")
    return molecules, ["double" if g % 2 == 0 else "single" for g in range(len(molecules))]


def make_split(count):
    return [("train", "train", "train", "val", "test")[g % 5] for g in range(count)]


def edit_model(hg, source, target, edit_header):
    with zipfile.ZipFile(hg.folder / source) as old, zipfile.ZipFile(hg.folder / target, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "model.json":
                header = json.loads(content)
                edit_header(header)
                content = json.dumps(header).encode()
            new.writestr(name, content)


def test_every_supervised_member_reads_the_edge_features(hg):
    molecules, labels = add_double_bonds(make_molecules(300))
    data = write_molecules(hg, "g", molecules, label=labels, split=make_split(300))
    summary = hg.json("train", "graphs", data, "--width", 16, "--epochs", 25, "--learning-rate", 0.01)
    assert summary["test"]["accuracy"] == 1
    for member in ("network", "flat_network", "random_forest", "boosted_trees", "features_only"):
        assert summary["baselines"][member]["auc"] > 0.97, member
    assert sum(member["weight"] for member in summary["ensemble"]) == pytest.approx(1)


def test_a_prediction_depends_neither_on_other_graphs_nor_on_node_ids(hg):
    molecules = make_molecules(200)
    rng = np.random.default_rng(1)
    amounts = [atoms.count("o") + rng.normal() * 3 + 0.5 for atoms, _ in molecules]
    data = write_molecules(hg, "g", molecules, label=amounts)
    summary = hg.json("train", "graphs", data, "-o", "m.hg", *SMALL, "--no-baselines")
    assert len(summary["ensemble"]) >= 3
    assert "network" in [member["name"] for member in summary["ensemble"]]
    expected = [float(row["value"]) for row in hg.rows("predict", "m.hg", data)]
    for g in (3, 150):
        atoms, bonds = molecules[g]
        order = rng.permutation(len(atoms))
        renumbered = (
            [atoms[v] for v in np.argsort(order)],
            [(order[u], order[v], kind) for v, u, kind in bonds],
        )
        (row,) = hg.rows("predict", "m.hg", write_molecules(hg, "one", [renumbered]))
        assert float(row["value"]) == pytest.approx(expected[g], abs=1e-3)


def test_the_saved_ensemble_has_the_reported_scores_on_any_number_of_threads(hg):
    molecules = make_molecules()
    labels = [int(atoms.count("o") + g % 3 > 4) for g, (atoms, _) in enumerate(molecules)]
    data = write_molecules(hg, "g", molecules, label=labels, split=make_split(120))
    for threads in (1, 2):
        options = ("-o", f"{threads}.hg", "--threads", threads, "--no-baselines")
        summary = hg.json("train", "graphs", data, *SMALL, *options)
    assert (hg.folder / "1.hg").read_bytes() == (hg.folder / "2.hg").read_bytes()
    rows = hg.rows("predict", "2.hg", data)[4::5]
    log_loss = -np.mean([np.log(float(row[f"p_{row['known']}"])) for row in rows])
    assert log_loss == pytest.approx(summary["test"]["log_loss"], abs=1e-3)


def test_replayed_and_rebuilt_batches_give_the_same_model(hg):
    """Under the limit, there is no memory to keep most of the 90 batches and their tapes."""
    molecules = make_molecules(300)
    labels = [atoms.count("o") + g % 3 + 0.5 for g, (atoms, _) in enumerate(molecules)]
    data = write_molecules(hg, "g", molecules, label=labels, split=make_split(300))
    command = ("train", "graphs", data, *SMALL, "--batch-graphs", 2, "--no-baselines", "--threads", 1)
    assert hg.json(*command)["search"] == hg.json(*command, "--memory", "100M")["search"]


def test_test_labels_change_no_prediction(hg):
    predictions = []
    for flips in (False, True):
        split = make_split(120)
        labels = [(g % 2) ^ (flips and part == "test") for g, part in enumerate(split)]
        data = write_molecules(hg, "g", make_molecules(), label=labels, split=split)
        hg.run("train", "graphs", data, "-o", "m.hg", *SMALL, "--no-baselines")
        predictions.append([row["p_1"] for row in hg.rows("predict", "m.hg", data)])
    assert predictions[0] == predictions[1]


def test_the_columns_of_the_graph_table_are_features(hg):
    molecules = make_molecules()
    temperatures = np.random.default_rng(0).uniform(250, 350, 120).round(1)
    amounts = [t / 10 + atoms.count("o") for t, (atoms, _) in zip(temperatures, molecules, strict=True)]
    data = write_molecules(hg, "g", molecules, label=amounts, temperature=temperatures)
    columns = {column["name"]: column["role"] for column in hg.json("inspect", data)["columns"]}
    assert columns["temperature"] == "feature"
    options = ("--no-baselines", *SMALL)
    assert hg.json("train", "graphs", data, "-o", "m.hg", *options)["test"]["r2"] > 0.99
    assert hg.json("train", "graphs", data, "--ignore", "temperature", *options)["test"]["r2"] < 0.6
    assert "'temperature'" in hg.error("predict", "m.hg", write_molecules(hg, "new", molecules[:3]))


def test_a_graph_column_that_repeats_the_label_draws_a_warning(hg):
    labels = [g % 2 for g in range(120)]
    data = write_molecules(hg, "g", make_molecules(), label=labels, copy=labels)
    assert "'copy' alone gives the label away" in hg.run("train", "graphs", data, *SMALL).stderr


def write_ogb_tasks(hg, molecules, label_rows):
    files = {
        "num-node-list": [(len(atoms),) for atoms, _ in molecules],
        "num-edge-list": [(len(bonds),) for _, bonds in molecules],
        "node-feat": [("cno".index(atom),) for atoms, _ in molecules for atom in atoms],
        "edge": [bond[:2] for _, bonds in molecules for bond in bonds],
        "graph-label": label_rows,
    }
    for name, rows in files.items():
        hg.write(f"ogb/raw/{name}.csv", rows)
    return "ogb"


def test_missing_labels_are_neither_learned_nor_scored_as_negatives(hg):
    molecules = make_molecules(400)
    truth = np.array([[atoms.count(atom) > 2 for atom in "cno"] for atoms, _ in molecules], int)
    is_missing = np.random.default_rng(0).random(truth.shape) < [0.6, 0.3, 0]
    data = write_ogb_tasks(hg, molecules, np.where(is_missing, "", truth.astype(str)).tolist())
    summary = hg.json("train", "graphs", data, "-o", "m.hg", "--width", 16, "--epochs", 10, "--no-baselines")
    assert summary["test"]["average_precision"] > 0.97
    rows = hg.rows("predict", "m.hg", data)
    assert not any(name.startswith("p_?") for name in rows[0])
    predicted = np.array([float(row["p_1"]) > 0.5 for row in rows])
    assert (predicted == truth[:, 0])[is_missing[:, 0]].mean() > 0.9
    assert hg.json("train", "embedding", data, *SMALL, "--no-baselines")["test"]["auc"] > 0.7


def test_the_other_tasks_of_a_published_layout_are_no_features(hg):
    amounts = np.random.default_rng(0).normal(size=120).round(3)
    data = write_ogb_tasks(hg, make_molecules(), [(amount, amount) for amount in amounts])
    assert hg.json("train", "graphs", data, "--label", "label1", *SMALL, "--no-baselines")["test"]["r2"] < 0.5


def test_a_time_limit_leaves_a_model_that_predicts(hg):
    molecules, labels = add_double_bonds(make_molecules())
    data = write_molecules(hg, "g", molecules, label=labels)
    assert hg.json("train", "graphs", data, "-o", "m.hg", "--time-limit", 0.001)["reached_time_limit"]
    assert [row["label"] for row in hg.rows("predict", "m.hg", data)] == labels


def test_a_corrupt_ensemble_is_rejected(hg):
    molecules, labels = add_double_bonds(make_molecules())
    data = write_molecules(hg, "g", molecules, label=labels)
    hg.run("train", "graphs", data, "-o", "m.hg", *SMALL, "--no-baselines")

    def replace_member_kinds(header):
        for member in header["members"]:
            member["kind"] = member["kind"] if member["kind"] == "lead network" else "propagation"

    for edit_header in (
        lambda header: header["graph_encoding"]["pattern_keys"].reverse(),
        replace_member_kinds,
    ):
        edit_model(hg, "m.hg", "edited.hg", edit_header)
        assert "train the model again" in hg.error("predict", "edited.hg", data)


def test_changed_edge_and_graph_columns_draw_warnings(hg):
    molecules, labels = add_double_bonds(make_molecules())
    data = write_molecules(hg, "g", molecules, label=labels, site=list("xyz" * 40), lab=list("uuv" * 40))
    hg.run("train", "graphs", data, "-o", "m.hg", *QUICK)
    assert hg.run("predict", "m.hg", data).stderr == ""

    changed = [(atoms, [(u, v, "quad") for u, v, _ in bonds]) for atoms, bonds in molecules[:3]]
    warnings = hg.run("predict", "m.hg", write_molecules(hg, "new", changed, site="wwx", lab="uuv")).stderr
    assert "'quad' is not in the model's vocabulary" in warnings
    assert "'w' is not in the model's vocabulary" in warnings

    hg.write("new/graphs.csv", [("graph", "site", "lab"), (0, "x", "u"), (1, "y", "u")])
    assert "has no row for 1 graph, such as '2'" in hg.run("predict", "m.hg", "new").stderr
    write_molecules(hg, "new", changed, site="xyz")
    assert "graph table (--graphs FILE)" in hg.error("predict", "m.hg", "new")
    hg.run("embed", "m.hg", "new", "--of", "graphs")


def test_ids_and_unselected_labels_and_splits_are_no_graph_features(hg):
    molecules, labels = add_double_bonds(make_molecules())
    split = make_split(120)
    excluded = {"mol_id": range(1000, 1120), "id": range(120), "label": labels, "split": split}
    data = write_molecules(hg, "g", molecules, kind=labels, part=split, size=[1, 2, 4] * 40, **excluded)
    options = ("--label", "kind", "--split", "part", *QUICK)
    done = hg.run("train", "graphs", data, "-o", "m.hg", *options)
    for name in excluded:
        assert f"the column '{name}' is left out" in done.stderr
    assert "1 feature from the graph table" in done.stdout
    hg.run("predict", "m.hg", write_molecules(hg, "new", molecules[:2], size=[1, 2]))
    assert hg.json("train", "graphs", data, "--numbers", "mol_id", *options)["data"]["graph_features"] == 2


def test_a_graph_whose_only_label_is_missing_lacks_the_others(hg):
    molecules = make_molecules(150)
    labels = [";".join([*(a for a in "no" if atoms.count(a) > 3), "?c"]) for atoms, _ in molecules]
    data = write_molecules(hg, "g", molecules, label=labels, split=make_split(150))
    summary = hg.json("train", "graphs", data, *QUICK)
    assert [summary["split"][name] for name in ("train", "validation", "test")] == [90, 30, 30]
    assert summary["test"]["micro_f1"] > 0.9


@pytest.mark.parametrize("table", ["graphs", "nodes"])
def test_a_group_of_graphs_stays_in_one_split(hg, table):
    molecules, labels = add_double_bonds(make_molecules())
    columns = {"scaffold": [f"s{g // 6}" for g in range(120)]} if table == "graphs" else {}
    data = write_molecules(hg, "g", molecules, label=labels, **columns)
    if table == "nodes":
        rows = [(g, v, f"s{g // 6}") for g, (atoms, _) in enumerate(molecules) for v in range(len(atoms))]
        hg.write("g/nodes.csv", [("graph", "id", "scaffold"), *rows])
    hg.run("train", "graphs", data, "--group", "scaffold", "-o", "m.hg", "--save-split", "s.csv", *QUICK)
    rows = list(csv.DictReader((hg.folder / "s.csv").read_text().splitlines()))
    assert len({(int(row["graph"]) // 6, row["split"]) for row in rows}) == 20
    assert len({row["split"] for row in rows}) == 3
    hg.run("predict", "m.hg", write_molecules(hg, "new", molecules[:2]))


def test_leakage_warnings_cover_edge_columns_and_name_whole_vectors(hg):
    labels = [g % 2 for g in range(120)]
    molecules = [
        (atoms, [(u, v, ("single", "double")[label]) for u, v, _ in bonds])
        for label, (atoms, bonds) in zip(labels, make_molecules(), strict=True)
    ]
    data = write_molecules(hg, "g", molecules, label=labels, fp=[f"[{y}.5, 0.25, 1.5]" for y in labels])
    warnings = hg.run("train", "graphs", data, *QUICK).stderr
    assert "'bond' alone gives the label away" in warnings
    assert "pass --ignore 'fp'\n" in warnings


def test_a_single_member_is_not_described_by_the_hyperparameters_of_uhgr(hg):
    molecules, labels = add_double_bonds(make_molecules(12))
    text = hg.run("train", "graphs", write_molecules(hg, "g", molecules, label=labels), *QUICK).stdout
    assert "100%" in text
    assert "gin" not in text
