import re
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1] / "build" / "emulated_tests"


@pytest.mark.skipif(not TESTS.exists(), reason="the build has no CUDA back end")
def test_the_compiled_kernels_pass_on_the_emulator():
    done = subprocess.run([TESTS, "--gtest_brief=1", "--gtest_filter=*cuda*"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "SKIPPED" not in done.stdout, "runtime.cpp lacks a call, so the real runtime was linked"
    assert re.search(r"PASSED  \] [1-9]", done.stdout)
