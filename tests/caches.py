"""Caches that borrow the shipped harnesses' environments, since building one takes many seconds."""

from support import require


def borrowing(cache, **origins):
    """The variables for a cache that has, under each name, the environment of that origin.

    A copy finds it only if it has the same pins.
    """
    (cache / "envs").mkdir(parents=True, exist_ok=True)
    for name, origin in origins.items():
        folder = require(origin).folder
        (cache / "envs" / folder.name.replace(origin, name, 1)).symlink_to(folder)
    return {"HARNESS_COMPARE_CACHE": str(cache)}
