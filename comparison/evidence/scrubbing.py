"""Keeps this machine's paths, and the user's key, out of everything that is saved."""

import json
import re
from collections.abc import Mapping
from typing import Any


class Scrubber:
    def __init__(self, placeholders: Mapping[str, str]) -> None:
        # Also as JSON spells it, since request bodies are kept as text.
        self._placeholders = {
            spelling: placeholder
            for text, placeholder in placeholders.items()
            for spelling in (text, json.dumps(text)[1:-1])
        }
        longest_first = sorted(self._placeholders, key=len, reverse=True)
        self._pattern = re.compile(f"(?:{'|'.join(map(re.escape, longest_first))})(?![A-Za-z0-9])")

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._placeholders[found[0]], text)

    def deep(self, value: object) -> Any:
        if isinstance(value, str):
            # A lone surrogate cannot be saved as UTF-8.
            return self(value if value.isascii() else value.encode(errors="replace").decode())
        if isinstance(value, dict):
            return {self.deep(key): self.deep(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.deep(item) for item in value]
        return value
