"""--memory ends a job with status 2 before the peak resident size passes it, and accepts jobs that fit."""

import re
import subprocess
import sys

import numpy as np
import pytest

QUICK = ("--epochs", 1, "--no-baselines")
# A child inherits the peak resident size of its parent, so the parent is a new, small interpreter.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_maxrss / 1024)
"""


def run_with_limit(hg, limit_mib, *arguments):
    """Returns the exit status, the peak resident size in MiB, and the standard error."""
    command = [hg.program, *map(str, arguments), "--threads", "1", "--memory", f"{limit_mib}M"]
    result = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *command], cwd=hg.folder, capture_output=True, text=True
    )
    status, peak_mib = result.stdout.split()[-2:]
    return int(status), float(peak_mib), result.stderr


def check_estimate(hg, limit_mib, *arguments):
    """Checks that `limit_mib` is rejected with an estimate that suffices and is not far off."""
    status, peak_mib, message = run_with_limit(hg, limit_mib, *arguments)
    assert status == 2
    assert peak_mib <= limit_mib
    estimate_mib = int(re.search(r"needs about (\d+)M", message)[1])
    status, peak_mib, message = run_with_limit(hg, estimate_mib, *arguments)
    assert status == 0, message
    assert peak_mib <= estimate_mib <= 2 * peak_mib + 20


def test_a_limit_below_the_program_is_rejected_before_reading(hg):
    assert "before it reads any data" in hg.error("train", "graphs", "missing.csv", "--memory", "10M")


def test_text_columns_are_counted(hg):
    words = np.random.default_rng(0).integers(0, 2000, (2000, 200))
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    data = hg.graph("g", [(v, v + 1) for v in range(1999)], text=texts, label=["a", "b"] * 1000)
    check_estimate(hg, 50, "train", "nodes", data, "--preset", "paper", *QUICK)


@pytest.mark.parametrize(("task", "command"), [("graphs", "predict"), ("embedding", "embed")])
def test_multigraph_datasets_are_counted(hg, task, command):
    check_estimate(hg, 25, "train", task, "example:shapes", "-o", "m.hg", *QUICK)
    check_estimate(hg, 50, command, "m.hg", "example:shapes", "-o", "result.csv")  # reading m.hg takes 39 MiB


def test_a_node_table_that_cannot_fit_ends_the_job_while_it_is_read(hg):
    data = hg.graph("g", [(0, 1)], text=["word " * 2000] * 8000, label=["a", "b"] * 4000)
    status, peak_mib, message = run_with_limit(hg, 70, "train", "nodes", data, *QUICK)
    assert status == 2
    assert "--memory" in message
    assert peak_mib <= 77  # the watchdog's thread can be late on a busy machine
