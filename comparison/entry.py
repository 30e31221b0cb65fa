"""Where `compare.py` and `harness-compare` start."""

import gc


def main() -> None:
    # Start-up makes many objects and no garbage. Commands that run for long collect again.
    gc.disable()
    from comparison import cli

    try:
        cli.main()
    finally:
        # Python collects on its way out too, and skips what is frozen.
        gc.freeze()
