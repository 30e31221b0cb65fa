import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests go to one worker, since they share runs. Those that share none are spread."""
    for item in items:
        if not getattr(item.module, "SHARES_NO_RUN", False):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))
