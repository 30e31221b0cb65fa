"""Toy harnesses: a copy of `sound/`, with a flaw from `flaws/` laid over it.

toy = build(tmp_path, "leaky", "shows-siblings")
ran = run([toy], "probe", "isolated-workers", "--format", "json")
"""

import json
import platform
import re
import shutil
import venv
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import SHIPPED, compare

from harness_compare.catalog import environments, harnesses
from harness_compare.errors import BadInput
from harness_compare.results import changes
from harness_compare.results.document import Document
from toys.edits import Edit
from toys.flaws import FLAWS

SOUND = Path(__file__).parent / "sound"


def build(tmp_path, name, flaw=None, *, traced=False):
    """The folder of a new harness. `flaw` is a key of `FLAWS`, or a list of edits.

    Only a `traced` toy has requirements, and so only it can run with `--otel` or `one-trace`.
    """
    folder = tmp_path / name
    shutil.copytree(SOUND, folder, ignore=shutil.ignore_patterns("__pycache__"))
    edits = FLAWS[flaw] if isinstance(flaw, str) else flaw or []
    for edit in [Edit("harness.toml", '"sound"', f'"{name}"'), *edits]:
        edit.apply(folder)
    if traced:
        (folder / "requirements.txt").write_text(_tracing_pins())
    return folder


def build_each(tmp_path, flaws, **options):
    """One toy for each flaw, named after it. The flaw `sound` is none."""
    return [build(tmp_path, flaw, flaw, **options) for flaw in flaws]


def misbehaving(tmp_path, name, code, at_import=False):
    """A toy that runs this code first. In it, MARKER is the path of a file `started`."""
    code = f"exec({code.replace('MARKER', repr(str(tmp_path / 'started')))!r}, {{}})"
    if at_import:
        return build(tmp_path, name, [Edit("model.py", None, code)])
    edit = Edit("model.py", "return Model(endpoint)", f"{code}; return Model(endpoint)")
    return build(tmp_path, name, [edit])


def run(toys, *arguments, cache=None, **options):
    """Run a command on these toys alone. Their environments stay out of the user's cache."""
    cache = cache or toys[0].parent / "cache"
    for toy in toys:
        # A toy may be broken on purpose, which is for the command to say.
        with suppress(BadInput, OSError):
            _lay_bare_environment(harnesses.load(toy), cache)
    env = {"HARNESS_COMPARE_CACHE": str(cache)}
    chosen = [word for toy in toys for word in ("--harness", toy, "--only", toy.name)]
    return compare(*arguments, *chosen, env=env | options.pop("env", {}), **options)


def diff_status(ran, old, new):
    """That of `diff` from one toy's rows to another's, as if they were versions of one agent."""

    def as_the_agent(toy):
        rows = [row | {"harness": "agent"} for row in results if row["harness"] == toy]
        assert rows, f"{toy} did not run"
        return Document.model_validate({"schema": 1, "harnesses": {"agent": {}}, "results": rows})

    results = ran.document["results"]
    return changes.exit_status(changes.between(as_the_agent(old), as_the_agent(new)))


def _lay_bare_environment(harness, cache):
    """With no requirement to install, this is far quicker than the three runs of uv."""
    if harness.pins.read_bytes():
        return
    folder = cache / "envs" / environments.folder_for(harness, harness.pins).name
    if not folder.exists():
        venv.create(folder, symlinks=True)
        ready = {"python_version": platform.python_version(), "packages": {}}
        (folder / environments.READY).write_text(json.dumps(ready))


def _tracing_pins():
    """The baseline's pins of OpenTelemetry's SDK and exporter, and of all that they need."""
    blocks = re.split(r"\n(?=\w)", SHIPPED["vanilla"].pins.read_text("utf-8"))
    wanted = ["opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http"]
    for package in wanted:
        for need in map(Requirement, metadata.requires(package) or []):
            applies = not need.marker or need.marker.evaluate({"extra": ""})
            if applies and canonicalize_name(need.name) not in wanted:
                wanted.append(canonicalize_name(need.name))
    return "".join(f"{block}\n" for block in blocks if block.partition("==")[0] in wanted)
