"""Running programs and printing tables."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parents[1] / "build" / "hiergraph"


def data_folder() -> Path:
    if "HIERGRAPH_DATA" not in os.environ:
        sys.exit("Set HIERGRAPH_DATA to the folder of public data sets; see docs/benchmarks.md.")
    return Path(os.environ["HIERGRAPH_DATA"]).resolve()


def graph_folder(name: str) -> Path:
    return data_folder() / "graphs" / name


def run_json(*command: object) -> dict[str, Any]:
    """The JSON that a command prints, with its peak memory added as `peak_mb`."""
    # These pin OpenBLAS to old kernels, which would slow a peer.
    environment = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    with subprocess.Popen(
        [str(part) for part in command], stdout=subprocess.PIPE, env=environment
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {command}")
    return {**json.loads(output), "peak_mb": usage.ru_maxrss * 1024 / 1e6}


def hiergraph(*arguments: object) -> dict[str, Any]:
    return run_json(PROGRAM, *arguments, "--json")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))
