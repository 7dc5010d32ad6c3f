"""Kills a train command at random moments, resumes it, and compares its model with an unbroken run's.

    python -m bench.resume build/hiergraph train nodes example:company --epochs 2000 --patience 0

The command may start with mpirun. It must have neither -o nor --checkpoint.
"""

import argparse
import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def members(session: int) -> list[int]:
    """Its living processes. mpirun gives each rank a process group of its own, but not a session."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, own, *_ = stat.read_text().rpartition(")")[2].split()
            if int(own) == session and (state != "Z" or len(list(stat.parent.glob("task/*"))) > 1):
                found.append(int(stat.parent.name))
    return found


def finishes(command: list[str], seconds: float | None = None) -> bool:
    """Runs the command, and after that long sends SIGKILL to all its processes."""
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            _, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            return False
        finally:
            while living := members(process.pid):
                for pid in living:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
    if process.returncode != 0:
        sys.exit(errors)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("give a train command")
    moments = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.hg")
        command = [*arguments.command, "-o", str(model)]
        start = time.monotonic()
        finishes(command)
        seconds, expected = time.monotonic() - start, model.read_bytes()
        print(f"unbroken, without a checkpoint: {seconds:.1f} s", flush=True)

        latest = max(seconds / 2, min(seconds, 3))  # past the first save, which takes a second to come
        # A run that ends before the kills are spent is followed by another, in a new folder.
        kills = runs = 0
        while kills < arguments.kills:
            runs += 1
            model.unlink()
            resumable = [*command, "--checkpoint", f"{folder}/{runs}"]
            while not finishes(resumable, moments.uniform(0, latest) if kills < arguments.kills else None):
                kills += 1
            if model.read_bytes() != expected:
                sys.exit(f"run {runs}: the model differs, after {kills} kills in all")
            print(f"run {runs}: the same bytes, after {kills} kills in all", flush=True)


if __name__ == "__main__":
    main()
