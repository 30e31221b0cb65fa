import os
import sys

import pytest

# Many container images set this. Each of the suite's hundreds of commands would then compile our
# code and its packages again, which is more than half of a start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_addoption(parser):
    words = "measure every published cell again, and not a share of them"
    parser.addoption("--every-cell", action="store_true", help=words)
    parser.addoption("--slow", action="store_true", help="run the slow tests too, as CI does")


def pytest_runtest_setup(item):
    asked = map(item.config.getoption, ("--slow", "--every-cell"))
    if item.get_closest_marker("slow") and not (os.environ.get("CI") or any(asked)):
        pytest.skip("it is slow: run `uv run pytest --slow`")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests go to one worker, since they share runs. Those that share none are spread."""
    for item in items:
        if not getattr(item.module, "SHARES_NO_RUN", False):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))
