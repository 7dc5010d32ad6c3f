"""Shows what a running job reports."""

from __future__ import annotations

import logging
import sys

WIDTH = 30


def is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Listener:
    """Logs notices as warnings and, in a terminal or a notebook, draws a progress bar."""

    def __init__(self, progress: bool | None = None) -> None:
        self._draws = is_interactive() if progress is None else progress
        self._drawn = 0

    def __enter__(self) -> Listener:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def notice(self, text: str) -> None:
        self._draw("")
        logging.getLogger("hiergraph").warning("note: %s", text)

    def progress(self, stage: str, fraction: float) -> None:
        if self._draws:
            self._draw(f"[{'#' * int(min(fraction, 1) * WIDTH):<{WIDTH}}] {min(fraction, 1):4.0%}  {stage}")

    def _draw(self, line: str) -> None:
        if line or self._drawn:
            print(f"\r{line:<{self._drawn}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._drawn = len(line)
