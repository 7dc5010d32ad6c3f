"""Runs the code that the docs show, and builds their C++ example against an installed copy."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    return [
        line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("hiergraph ")
    ]


def run(command, folder, **keywords):
    paths = {"PATH": f"{ROOT / 'build'}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT / "python")}
    done = subprocess.run(
        command, cwd=folder, env=os.environ | paths, capture_output=True, text=True, **keywords
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def users_files(hg):
    """Those that the docs' commands name."""
    people = [
        (f"p{v}", f"team{v // 20}", ("fraud" if v < 8 else ""), f"floor{v // 30}", 20 + v % 9)
        for v in range(60)
    ]
    hg.write("people.csv", [("id", "team", "flag", "floor", "age"), *people])
    hg.write(
        "edges.csv",
        [("source", "target"), *((f"p{v}", f"p{(v + d) % 60}") for v in range(60) for d in (1, 2, 4))],
    )
    hg.write("pairs.csv", "source,target\np1,p4\n")
    return hg.folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, users_files):
    for command in commands(page):
        run(command, users_files, shell=True)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_the_python_code_runs(page, users_files):
    run([sys.executable, "-c", "\n".join(blocks(page, "python"))], users_files)


def test_another_project_builds_against_the_installed_library(tmp_path):
    run(["cmake", "--install", ROOT / "build", "--prefix", "prefix"], tmp_path)
    run(
        [
            "cmake",
            "-G",
            "Ninja",
            "-S",
            ROOT / "examples/cpp",
            "-B",
            "b",
            f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix",
        ],
        tmp_path,
    )
    run(["cmake", "--build", "b"], tmp_path)
    lines = run(["b/teams"], tmp_path).splitlines()
    assert lines == ["ann=sales flo=research bo=sales cy=sales di=research ed=research "] * 4
