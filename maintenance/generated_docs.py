"""Rewrite the generated blocks of the README and the docs: `python -m maintenance.generated_docs`.

A block lies between `<!-- generated: NAME -->` and `<!-- end -->`, each on a line of its own.
"""

import re
import sys
from pathlib import Path

from harness_compare import ROOT
from harness_compare.errors import BadInput, pick
from harness_compare.results import saved, saving
from maintenance import doc_blocks

BLOCK = re.compile(
    r"^<!-- generated: (?P<name>[^\n]+) -->\n"
    r"(?P<body>(?:(?!<!-- generated: )[^\n]*\n)*?)<!-- end -->$",
    re.MULTILINE,
)
_MARKER = re.compile(r"^<!-- (generated|end)\b.*", re.MULTILINE)


def pages() -> list[Path]:
    return [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def filled(text: str, blocks: dict[str, str]) -> str:
    def fill(found: re.Match[str]) -> str:
        name = found["name"]
        if name.startswith("file "):
            body = doc_blocks.listing(name.removeprefix("file "))
        else:
            body = blocks.get(name) or blocks[pick(name, blocks, "block")]
        # Without the blank lines, a marker would join the table or list beside it.
        return f"<!-- generated: {name} -->\n\n{body}\n<!-- end -->"

    if stray := _MARKER.search(BLOCK.sub("", text)):
        raise BadInput(f"{stray[0]} has no partner.")
    return BLOCK.sub(fill, text)


def wanted() -> dict[Path, str]:
    blocks, texts = doc_blocks.from_results(saved.load(saved.PUBLISHED)), {}
    for page in pages():
        try:
            texts[page] = filled(page.read_text("utf-8"), blocks)
        except (BadInput, OSError) as error:
            sys.exit(f"{page.relative_to(ROOT)}: {error}")
    return texts


def main() -> None:
    saving.write_whole({p: text for p, text in wanted().items() if p.read_text("utf-8") != text})


if __name__ == "__main__":
    main()
