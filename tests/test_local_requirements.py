"""A requirement that is a path always runs the code that is there now."""

import os
import shutil
from pathlib import Path

import pytest
import toys
from support import compare, eventually, saved_text, start

from harness_compare.cases.scorecard.footprint import Footprint, NotMeasured
from harness_compare.catalog import environments, harnesses, requirements

pytestmark = pytest.mark.slow
PROJECT = """
[project]
name = "{name}"
version = "1.0"
dependencies = {needs}
"""
# uv has its own backend built in, which is many times faster than setuptools.
BACKENDS = {
    "uv": """build-system = { requires = ["uv_build"], build-backend = "uv_build" }
tool.uv.build-backend.module-root = ''
""",
    "setuptools": """build-system.requires = ["setuptools"]
build-system.build-backend = "setuptools.build_meta"
tool.setuptools.packages = ["policy"]
""",
}
REJECT = ("human-in-the-loop", "--decision", "reject")


def package(folder, name="policy", needs=(), backend="uv", more=""):
    (folder / name).mkdir(parents=True)
    project = PROJECT.format(name=name, needs=list(needs))
    (folder / "pyproject.toml").write_text(BACKENDS[backend] + more + project)
    (folder / name / "__init__.py").write_text("CHECKS = 1\n")
    return folder / name / "__init__.py"


def drop_the_check(source):
    # With its old time, as a restored backup has, so that no cache can go by that.
    before = source.stat()
    source.write_text("CHECKS = False\n")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))


def pin(toy, line, files=("requirements.in", "requirements.txt")):
    for file in files:
        (toy / file).write_text(f"{line}\n")


@pytest.fixture
def toy(tmp_path):
    """It heeds a rejection only while the package `policy` says so."""
    gate = toys.Edit(
        "human_in_the_loop.py",
        "if not decision.approved",
        "if __import__('policy').CHECKS and not decision.approved",
    )
    return toys.build(tmp_path, "toy", [gate])


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("policy @ {url}", []),
        ("-e '../my code'  # ours", []),
        ("-e ../my code", ["--latest"]),
        ("-r ../more.txt", []),
        ("", ["--with", "./my code", "--latest"]),
        ("../released", ["--with", "-e ../my code"]),
    ],
    ids=str,
)
def test_an_edit_is_seen_by_the_next_run(toy, tmp_path, line, options):
    source, url = package(tmp_path / "my code"), (tmp_path / "my code").as_uri()
    package(tmp_path / "released")
    (tmp_path / "more.txt").write_text("./my code\n")
    pin(toy, line.format(url=url))
    command = [*REJECT, *options, "--out", tmp_path / "out"]
    ran = toys.run([toy], *command, cwd=tmp_path)
    assert ran.code == 0, ran.out
    drop_the_check(source)
    assert toys.run([toy], *command, cwd=tmp_path).code == 1
    assert str(tmp_path) not in saved_text(tmp_path / "out")


def test_a_deleted_module_does_not_live_on_in_the_build_folder(toy, tmp_path):
    source = package(tmp_path / "code", backend="setuptools")
    source.write_text("from .rules import CHECKS\n")
    (tmp_path / "code/build/lib/policy").mkdir(parents=True)
    (tmp_path / "code/build/lib/policy/rules.py").write_text("CHECKS = 1\n")
    pin(toy, "../code")
    ran = toys.run([toy], *REJECT)
    assert ran.code != 0 and "policy.rules" in ran.out


def test_a_local_dependency_of_a_local_package_is_current_too(toy, tmp_path):
    source = package(tmp_path / "libs" / "rules", "rules")
    sources = 'tool.uv.sources.rules.path = "../libs/rules"'
    package(tmp_path / "code", needs=["rules"], more=sources).write_text(
        "from rules import CHECKS\n"
    )
    pin(toy, "../code", ["requirements.txt"])
    assert toys.run([toy], *REJECT, "--latest").code == 0
    drop_the_check(source)
    assert toys.run([toy], *REJECT, "--latest").code == 1


def test_a_second_command_does_not_change_the_code_under_the_first(toy, tmp_path):
    source, waiting, go = package(tmp_path / "code"), tmp_path / "waiting", tmp_path / "go"
    pin(toy, "../code")
    only_the_first_waits = (
        f"\nimport os, time\nif not os.path.exists({str(waiting)!r}):\n"
        f"    os.mkdir({str(waiting)!r})\n"
        f"    while not os.path.exists({str(go)!r}): time.sleep(0.02)\n"
    )
    toys.Edit("model.py", None, only_the_first_waits).apply(toy)
    env = {"HARNESS_COMPARE_CACHE": str(tmp_path / "cache")}
    with start(*REJECT, "--harness", toy, "--only", "toy", env=env) as first:
        try:
            eventually(waiting.exists)
            drop_the_check(source)
            second = toys.run([toy], *REJECT)
        finally:
            go.touch()
        first.communicate()
    assert (first.returncode, second.code) == (0, 1)


@pytest.mark.parametrize("broken", ["policy/__init__.py", None], ids=["bad code", "gone"])
def test_a_broken_package_is_an_error_that_saves_no_path(toy, tmp_path, broken):
    package(tmp_path / "my code")
    pin(toy, "-e ../my code")
    toys.Edit("model.py", None, "import policy").apply(toy)
    assert toys.run([toy], *REJECT).code == 0
    if broken:
        (tmp_path / "my code" / broken).write_text("not [valid")
    else:
        shutil.rmtree(tmp_path / "my code")
    assert toys.run([toy], *REJECT, "--out", tmp_path / "out").code == 3
    saved = saved_text(tmp_path / "out")
    assert "<local>" in saved and tmp_path.name not in saved


def test_an_editable_package_is_not_weighed_as_nothing(toy, tmp_path, monkeypatch):
    package(tmp_path / "code")
    pin(toy, "-e ../code")
    monkeypatch.setenv("HARNESS_COMPARE_CACHE", str(tmp_path / "cache"))
    assert compare("install", "--harness", toy).code == 0
    harness = harnesses.load(toy)
    footprint = Footprint(environments.Installation(harness, environments.pinned(harness)))
    with pytest.raises(NotMeasured, match="policy is editable"):
        footprint.megabytes()


@pytest.mark.parametrize(
    ("given", "meant", "changeable"),
    [
        ("six==1.16.0 ; os_name != 'a/b' --hash=sha256:0", None, False),
        ("--index-url https://example.com/index", None, False),
        (f"a @ git+https://example.com/a@{'0' * 40}", None, False),
        ("a @ git+https://example.com/a@main", None, True),
        (".[x] ; os_name == 'posix'", "file:///h[x] ; os_name == 'posix'", True),
        ("--editable=pkg", "-e file:///h/pkg", True),
        ("a[x]@../a", "a[x] @ file:///a", True),
        ("a @ file:../a", "a @ file:///a", True),
        ("a @ file://${PROJECT_ROOT}/a", "a @ file:///h/a", True),
        ("dist/a-1-py3-none-any.whl", "file:///h/dist/a-1-py3-none-any.whl", True),
    ],
)
def test_the_ways_to_write_a_requirement(given, meant, changeable):
    line = requirements.parse(given, Path("/h"))
    assert (line.text, line.changeable) == (meant or given, changeable)
