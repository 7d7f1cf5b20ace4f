"""What every test shares: a private cache, and the rule that CI skips nothing."""

import functools
import os
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness_support")

# A script's background job ignores Ctrl-C, and so would the programs that the tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

# Tests run side by side and disturb each other's trials, which must not change how many there are.
os.environ["HEADRACE_RETRIES"] = "0"


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    # Matplotlib's font cache takes seconds to build, so all tests share one.
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path_factory.getbasetemp() / "matplotlib"))
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "headrace"


@pytest.fixture
def shared_cache(private_cache, tmp_path_factory, monkeypatch):
    """One for all tests that ask, and all their processes, so that a file is compiled once."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "shared-cache"
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def unlocked(monkeypatch):
    """For trials that mostly sleep: they neither wait for other tests' nor keep those waiting."""
    monkeypatch.setenv("HEADRACE_IN_TRIAL", "1")


@pytest.fixture
def no_pictures(monkeypatch):
    """Drawing takes seconds, which is longer than a short sweep does."""
    from internals import leave_undrawn

    leave_undrawn(monkeypatch)


@pytest.fixture
def headrace_here():
    """`headrace_in_process`, giving the exit status, output and errors as a tuple."""
    from harness_support import headrace_in_process  # Only once its asserts are registered.

    def run(*arguments):
        ended = headrace_in_process(*arguments)
        return ended.returncode, ended.stdout, ended.stderr

    return run


@pytest.fixture(scope="session")
def needs():
    """Skip the test unless `headrace doctor` finds this check in order."""
    import headrace

    findings = functools.cache(lambda: headrace.doctor().set_index("check"))

    def require(check):
        if not (finding := findings().loc[check])["ok"]:
            pytest.skip(f"{finding['found']}. {finding['remedy']}")

    return require


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which is not part of the repository."""
    folder = os.environ.get("HEADRACE_TEST_DATA")
    if not folder:
        pytest.skip("HEADRACE_TEST_DATA does not name the folder of real data")
    return Path(folder).absolute()


def _refuse_skip(report):
    skipped = report.skipped and not hasattr(report, "wasxfail")
    if skipped and os.environ.get("HEADRACE_NO_SKIPS") == "1":
        report.outcome = "failed"
        report.longrepr = f"HEADRACE_NO_SKIPS=1 allows no skip. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))
