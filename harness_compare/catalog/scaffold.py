"""Starts a harness of the user's own as a copy of another."""

import re
import shutil
import tempfile
from pathlib import Path

from harness_compare.catalog import harnesses
from harness_compare.catalog.harnesses import Harness
from harness_compare.catalog.manifest import MAX_NAME, NAME_PATTERN
from harness_compare.errors import BadInput

_README = """# {name}

A harness for harness-compare, started from `{origin.name}`.

```sh
harness-compare --harness {folder}          # two patterns, beside the others
harness-compare probe --harness {folder}    # every probe
```

`harness.toml` declares mechanisms, remedies and unsupported probes: keep them true as you edit.
After changing `{origin.inputs.name}`, pin it again from this folder:

```sh
uv pip compile {origin.inputs.name} -o {origin.pins.name} --universal --python-version 3.11 \\
  --no-header --no-annotate --generate-hashes
```
"""
_ADOPTED = """
It always runs with `REMEDIES["{origin.remedy}"]` of `remedies.py`, which `harness.toml` adopts.
The pattern files hold only what the remedy does not replace.
"""


def create(name: str, origin: Harness, parent: Path) -> Path:
    if not re.fullmatch(NAME_PATTERN, name) or len(name) > MAX_NAME:
        raise BadInput(
            f"{name!r} cannot name a harness. Use up to {MAX_NAME} letters, digits and hyphens, "
            "starting with a letter."
        )
    folder = parent / harnesses.package_name(name)
    if folder.exists() or folder.is_symlink():
        raise BadInput(f"{folder} already exists. Nothing was written.")
    if name in harnesses.discover():
        raise BadInput(f"A harness is already named {name!r}. Choose another name.")
    # Put together aside and then renamed, so that a failure leaves no half of one.
    with tempfile.TemporaryDirectory(dir=parent, prefix=".new-") as staging:
        copy = Path(staging) / folder.name
        skipped = shutil.ignore_patterns("__pycache__", "run.py")
        shutil.copytree(origin.folder, copy, ignore=skipped, copy_function=shutil.copyfile)
        copy.chmod(0o755)
        manifest = (copy / harnesses.MANIFEST).read_text("utf-8-sig")
        manifest = re.sub(r"(?m)^(default|baseline) *=.*\n", "", manifest)
        if origin.remedy:
            manifest = _adopting(origin, manifest, copy)
        for key, value in (("name", name), ("title", f"{name}, from {origin.name}")):
            manifest = re.sub(rf"(?m)^{key} *=.*$", f'{key} = "{value}"', manifest, count=1)
        (copy / harnesses.MANIFEST).write_text(manifest, "utf-8")
        readme = _README + _ADOPTED * bool(origin.remedy)
        (copy / "README.md").write_text(readme.format(name=name, origin=origin, folder=folder.name))
        copy.rename(folder)
    return folder


def _adopting(origin: Harness, manifest: str, copy: Path) -> str:
    """The manifest of a copy that keeps this one remedy, and always runs with it."""
    assert origin.plain
    others = rf"(?ms)^\[+remedies\.(?!{origin.remedy}[].]).*?(?=^\[|\Z)"
    kept = "".join(
        file.read_text("utf-8-sig") for file in (origin.pins, origin.inputs) if file.exists()
    )
    for other in origin.plain.remedies:
        if other.pins not in (origin.pins, origin.plain.pins) and other.pins.stem not in kept:
            for file in (other.pins, other.inputs):
                (copy / file.name).unlink(missing_ok=True)
    return f'adopts = "{origin.remedy}"\n' + re.sub(others, "", manifest)
