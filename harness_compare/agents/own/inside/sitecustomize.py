"""Python imports this as it starts, in each process of a user's agent. It must run on 3.8."""

import importlib
import os
import sys
from importlib.machinery import SourceFileLoader


def _reuse_bytecode(cache: str) -> None:
    """Our cache starts empty. Python checks the usual file against its source, as it would ours."""
    get_data = SourceFileLoader.get_data

    def get_either(loader: SourceFileLoader, path: str) -> bytes:
        if path.startswith(cache) and not os.access(path, os.F_OK):
            folder, name = os.path.split(path[len(cache) :])
            path = os.path.join(folder, "__pycache__", name)
        return get_data(loader, path)

    SourceFileLoader.get_data = get_either  # type: ignore[method-assign, assignment]


def _hand_over() -> None:
    """To the module of this name that we stand in front of, if there is one."""
    here = os.path.dirname(__file__)
    sys.path[:] = [path for path in sys.path if path != here]
    ours = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if "HARNESS_COMPARE_ORDERS" in os.environ and hasattr(sys, "addaudithook"):
    if sys.pycache_prefix:
        _reuse_bytecode(sys.pycache_prefix)
    importlib.import_module("harness_compare_inside").install()
_hand_over()
