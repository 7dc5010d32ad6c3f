"""The includes of the library follow the layers that the architecture page lists."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE_DIRECTORY = ROOT / "src"


def test_no_file_includes_a_higher_layer():
    table = (ROOT / "docs/architecture.md").read_text().split("\n## ")[0]
    layers = re.findall(r"^\| `([\w/]+)` \|", table, re.MULTILINE)
    violations = []
    for path in SOURCE_DIRECTORY.rglob("*"):
        if path.suffix not in (".cpp", ".h", ".cu", ".cuh"):
            continue
        layer = layers.index(path.parent.relative_to(SOURCE_DIRECTORY).as_posix())
        for directory in re.findall(r'^#include "([\w/]+)/[^/"]+"', path.read_text(), re.MULTILINE):
            if directory != "hiergraph" and layers.index(directory) < layer:
                violations.append((path.name, directory))
    assert violations == []
