"""The reference page stays true, and CI skips nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from reference_page import PAGE, render


def test_the_reference_page_is_current():
    assert PAGE.read_text() == render(), "Run: python tests/python/reference_page.py"


def test_ci_turns_a_skip_into_a_failure(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "conftest.py", tmp_path)
    (tmp_path / "test_one.py").write_text("import pytest\ndef test(): pytest.skip('no part')")

    def status(no_skips):
        environment = os.environ | {"HEADRACE_NO_SKIPS": no_skips}
        command = [sys.executable, "-m", "pytest", "--basetemp", tmp_path / "scratch"]
        return subprocess.run(command, cwd=tmp_path, env=environment).returncode

    assert (status("0"), status("1")) == (0, 1)
