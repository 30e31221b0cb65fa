"""Compare agent frameworks. Start with `uv run python compare.py --help`."""

from comparison.entry import main

if __name__ == "__main__":
    main()
