"""Which of a harness's modules a file of it imports. Views ask too, so this reads text alone."""

import re

_RELATIVE_IMPORT = re.compile(r"^\s*from \.(\w*) import (\([^)]*|.*)", re.MULTILINE)


def imported_files(source: str) -> list[str]:
    return [
        f"{name}.py"
        for module, imported in _RELATIVE_IMPORT.findall(source)
        for name in ([module] if module else re.findall(r"\w+", imported))
    ]
