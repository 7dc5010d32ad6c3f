import contextlib
import random
import resource
import signal
import subprocess
import time

import pytest
from graphs import blocks

ONE_MODEL = ("--preset", "paper", "--no-baselines", "--patience", 0)
SHORT = ("train", "nodes", "g", *ONE_MODEL, "--epochs", 3, "--checkpoint", "c")


def ring(hg, skip=2, **columns):
    edges = [(v, (v + d) % 60) for v in range(60) for d in (1, skip)]
    hg.graph(
        "g", edges, **{"label": [f"c{v // 20}" for v in range(60)], "x": [v % 7 for v in range(60)]} | columns
    )


def saved(hg):
    return {path.name: path.read_bytes() for path in hg.folder.glob("c/rank-0/*.progress")}


@contextlib.contextmanager
def stopped_after_a_save(hg, *arguments):
    """Slows the program down, so that a save is due early in a short training. Kills it at the end."""
    before = saved(hg).keys()
    with subprocess.Popen([hg.program, *map(str, arguments)], cwd=hg.folder) as process:
        try:
            while not saved(hg).keys() - before:
                assert process.poll() is None
                process.send_signal(signal.SIGCONT)
                time.sleep(0.003)
                process.send_signal(signal.SIGSTOP)
                time.sleep(0.05)
            yield
        finally:
            process.kill()


def model(hg, *arguments):
    hg.run(*arguments, "-o", "m.hg")
    return (hg.folder / "m.hg").read_bytes()


@pytest.mark.parametrize(
    ("epochs", "arguments"),
    [
        (400, ("nodes", "example:company", "--dropout", 0.3, "--averaging", 0.9, "--learning-rate", 0.1)),
        (
            60,
            (
                "nodes",
                "example:company",
                "--batch-nodes",
                200,
                "--architecture",
                "plain",
                "--learned-rows",
                1,
            ),
        ),
        (300, ("links", "example:company")),
        (60, ("embedding", "example:company", "--width", 32)),
        (30, ("graphs", "example:shapes", "--width", 16)),
    ],
    ids=["nodes", "batches", "links", "embedding", "graphs"],
)
def test_a_run_killed_within_a_training_resumes_to_the_same_bytes(hg, epochs, arguments):
    command = ("train", *arguments, *ONE_MODEL, "--epochs", epochs)
    with stopped_after_a_save(hg, *command, "--checkpoint", "c", "--threads", 1):
        assert "another run is using" in hg.error(*command, "--checkpoint", "c")
    assert all(int(name.split(".")[-2]) < epochs for name in saved(hg))
    assert model(hg, *command, "--checkpoint", "c") == model(hg, *command)
    assert len(saved(hg)) == 1


@pytest.mark.parametrize("task", ["nodes", "links", "embedding"])
def test_each_model_of_each_run_is_trained_once(hg, task):
    ring(hg)
    command = ("train", task, "g", "--epochs", 3, "--width", 8, "--runs", 2)
    expected = model(hg, *command)
    assert model(hg, *command, "--checkpoint", "c") == expected
    files = sorted(hg.folder.glob("c/rank-0/*.progress"))
    assert len(files) >= 4
    files.pop().unlink()
    written = [file.stat().st_mtime_ns for file in files]
    assert model(hg, *command, "--checkpoint", "c") == expected
    assert [file.stat().st_mtime_ns for file in files] == written


def test_a_full_disk_keeps_the_last_checkpoint(hg):
    command = ("train", "nodes", "example:company", *ONE_MODEL, "--epochs", 400)
    with stopped_after_a_save(hg, *command, "--checkpoint", "c"):
        pass
    before = saved(hg)
    done = hg.run(
        *command,
        *("--checkpoint", "c"),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert "cannot save the checkpoint" in done.stderr
    assert saved(hg) == before
    assert not list(hg.folder.glob("c/rank-0/.*"))
    assert model(hg, *command, "--checkpoint", "c") == model(hg, *command)


def test_another_job_is_refused_with_what_differs(hg):
    ring(hg)
    hg.run(*SHORT)
    before = saved(hg)
    assert "--epochs 3, not 4; --width unset, not 8" in hg.error(*SHORT, "--epochs", 4, "--width", 8)
    assert "--ignore unset, not x;" in hg.error(*SHORT, "--ignore", "x")
    assert "--batch-nodes unset, not 64" in hg.error(*SHORT, "--batch-nodes", 64)
    assert "task nodes, not links" in hg.error("train", "links", *SHORT[2:])
    for part, change in {
        "edges": {"skip": 3},
        "features": {"x": [v % 5 for v in range(60)]},
        "labels": {"label": "ab" * 30},
    }.items():
        ring(hg, **change)
        assert f"(it has other {part}); run the command that made it" in hg.error(*SHORT)
    assert saved(hg) == before


def test_a_run_keeps_the_batch_size_that_its_memory_allowed(hg):
    edges, block, hint = blocks(count=4, size=5000)
    data = hg.graph("big", edges, label=[f"c{b}" for b in block], hint=hint)
    command = ("train", "nodes", data, *ONE_MODEL, "--epochs", 1, "--width", 256, "--checkpoint", "c")
    size = hg.json(*command, "--memory", "150M")["recipe"]["batch_nodes"]
    before = saved(hg)
    assert hg.json(*command)["recipe"]["batch_nodes"] == size
    assert saved(hg) == before
    hg.run(*command[:-1], "whole")
    assert "the checkpoint keeps the batch size" in hg.error(*command[:-1], "whole", "--memory", "150M")
    hg.write("c/rank-0/seed-0.training.batch", "100")
    assert "seed-0.training.batch is damaged" in hg.error(*command)
    assert saved(hg) == before


def test_the_order_of_rows_does_not_count(hg):
    ring(hg)
    expected = model(hg, *SHORT)
    header, *rows = (hg.folder / "g/nodes.csv").read_text().splitlines()
    hg.write("g/nodes.csv", "\n".join([header, *reversed(rows)]))
    assert "picking up" in hg.run(*SHORT).stderr
    assert model(hg, *SHORT, "--checkpoint", "fresh") == expected


def test_content_counts_and_paths_and_resources_do_not(hg):
    ring(hg)
    for name, size in (("a.csv", 10), ("b.csv", 10), ("other.csv", 20)):
        hg.write(name, [("id", "group"), *((v, v // size) for v in range(60))])
    hg.run(*SHORT, "--hierarchy", "a.csv")
    (hg.folder / "g").rename(hg.folder / "moved")
    moved = ("train", "nodes", "moved", *SHORT[3:])
    assert (
        "picking up"
        in hg.run(*moved, "--hierarchy", "b.csv", "--threads", 1, "--memory", "1G", "--seed", 0).stderr
    )
    assert "other --hierarchy" in hg.error(*moved, "--hierarchy", "other.csv")


def test_a_command_that_saved_nothing_does_not_claim_the_folder(hg):
    ring(hg)
    hg.error(*SHORT, "--hierarchy", "missing.csv")
    hg.run(*SHORT)


def test_a_damaged_file_is_trained_again(hg):
    ring(hg)
    expected = model(hg, *SHORT)
    [(name, good)] = saved(hg).items()
    places = [7, 100, len(good) - 1, *random.Random(0).sample(range(len(good)), 10)]
    flipped = [good[:at] + bytes([good[at] ^ 64]) + good[at + 1 :] for at in places]
    for bad in [b"", good[:-1], good[: len(good) // 2], *flipped]:
        (hg.folder / "c/rank-0" / name).write_bytes(bad)
        assert "is damaged or cut off" in hg.run(*SHORT, "-o", "m.hg").stderr
        assert (hg.folder / "m.hg").read_bytes() == expected
    hg.write("c/rank-0/manifest", "")
    assert "manifest is damaged" in hg.error(*SHORT)


def test_only_its_own_files_are_deleted(hg):
    ring(hg)
    others = [hg.write(name, "mine") for name in ("c/manifest", "c/.hiergraph-1-0.tmp", "c/rank-0/notes.txt")]
    left_by_a_kill = hg.write("c/rank-0/.hiergraph-1-0.tmp", "half")
    hg.run(*SHORT)
    assert not left_by_a_kill.exists()
    others.append(hg.write("d/rank-0/manifest", "mine"))
    assert "not a checkpoint's" in hg.error(*SHORT, "--checkpoint", "d")
    assert "cannot keep a checkpoint" in hg.error(*SHORT, "--checkpoint", "c/manifest")
    assert all(path.read_text() == "mine" for path in others)
