"""Formulas, control characters and signals: what reaches files and terminals."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import time

import pytest

FORMULA_IDS = ["-xK3a", "@jane-doe", "+44 20 7946", "=1+1"]
CONTROL_TEXT = "\x1b[2J\x07\x7f\x9b31m"


def has_control_characters(text):
    return not text.replace("\n", "").isprintable()


def test_formulas_are_counted_unless_ids_are_exact(hg):
    data = hg.graph("g", [(node_id, "b") for node_id in FORMULA_IDS])
    default = hg.run("communities", data)
    assert "4 cells were changed" in default.stderr
    assert "--exact-ids" in default.stderr
    assert "'=1+1," in default.stdout
    assert "--exact-ids" in hg.run("communities", data, "-o", "groups.npy").stderr
    assert {row["id"] for row in hg.rows("communities", data, "--exact-ids")} == {*FORMULA_IDS, "b"}
    for options in (["--exact-ids"], ["-o", "groups.jsonl"]):
        assert "apostrophe" not in hg.run("communities", data, *options).stderr


def test_messages_and_summaries_have_no_control_characters(hg):
    edges = [(v, (v + 2) % 20) for v in range(20)]
    columns = {"label": ["ok", CONTROL_TEXT] * 10, "x" + CONTROL_TEXT: [1] * 20}
    data = hg.graph("g" + CONTROL_TEXT, edges, **columns)
    train = ("train", "nodes", data, "--epochs", 1, "--preset", "paper", "--no-baselines")
    for status, *command in [
        (0, "inspect", data),
        (0, "inspect", data, "--json"),
        (0, *train, "--positive", CONTROL_TEXT),
        (0, *train, "-o", "m.hg"),
        (2, "predict", "m.hg", data, "--rank", "typo"),
        (2, *train, "--encoder", CONTROL_TEXT),
        (2, "inspect", os.fsdecode(b"missing\x9b\r.csv")),
        (2, CONTROL_TEXT),
    ]:
        result = hg.run(*command, status=status)
        assert not has_control_characters(result.stdout + result.stderr), command
    columns = json.loads(hg.run("inspect", data, "--json").stdout)["columns"]
    assert "x" + CONTROL_TEXT in [column["name"] for column in columns]


def test_a_table_is_escaped_on_a_terminal_only(hg):
    data = hg.graph("g", [("a" + CONTROL_TEXT, "b")])
    assert "a" + CONTROL_TEXT in hg.run("communities", data).stdout
    reader, writer = pty.openpty()
    subprocess.run([hg.program, "communities", data], cwd=hg.folder, stdout=writer, check=True)
    os.close(writer)
    output = b""
    with contextlib.suppress(OSError):  # EIO marks the end
        while chunk := os.read(reader, 4096):
            output += chunk
    os.close(reader)
    assert rb"a\x1b[2J\x07\x7f\x9b31m," in output


@contextlib.contextmanager
def start_blocked_write(hg, signal_number, disposition):
    """Yields a process that has a temporary groups.ids.csv, and is blocked on the FIFO groups.npy."""
    data = hg.graph("g", [(2 * v, 2 * v + 1) for v in range(20_000)])  # more output than a pipe buffers
    os.mkfifo(hg.folder / "groups.npy")
    with subprocess.Popen(
        [hg.program, "communities", data, "-o", "groups.npy"],
        cwd=hg.folder,
        preexec_fn=lambda: signal.signal(signal_number, disposition),
    ) as process:
        try:
            while not list(hg.folder.glob(".hiergraph-*")):
                assert process.poll() is None
                time.sleep(0.01)
            yield process
        finally:
            process.kill()
    assert not list(hg.folder.glob(".hiergraph-*"))


@pytest.mark.parametrize("signal_number", [signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_removes_the_temporary_file(hg, signal_number):
    with start_blocked_write(hg, signal_number, signal.SIG_DFL) as process:
        process.send_signal(signal_number)
        assert process.wait(60) == 128 + signal_number


def test_a_closed_pipe_removes_the_temporary_file(hg):
    with start_blocked_write(hg, signal.SIGPIPE, signal.SIG_DFL) as process:
        (hg.folder / "groups.npy").open("rb").close()
        assert process.wait(60) == -signal.SIGPIPE


def test_sighup_stays_ignored_under_nohup(hg):
    with start_blocked_write(hg, signal.SIGHUP, signal.SIG_IGN) as process:
        process.send_signal(signal.SIGHUP)
        assert (hg.folder / "groups.npy").read_bytes()
        assert process.wait(60) == 0
