"""Where `compare.py` and `harness-compare` start."""

import gc
import os
import sys

from harness_compare import ROOT


def main() -> None:
    # Start-up makes many objects and no garbage. Commands that run for long collect again.
    gc.disable()
    # Or Pydantic looks through every installed package. No agent inherits our environment.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Here and not on import, where our `shared` would hide a user's from their tests.
    sys.path.insert(0, str(ROOT))
    try:
        from harness_compare import cli

        cli.main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    finally:
        # Python collects on its way out too, and skips what is frozen.
        gc.freeze()
