"""Pins, installs and the cache."""

import json
import platform
import shutil
import socket
import tomllib

import pytest
import toys
from caches import borrowing
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT, SHIPPED, compare, compare_json, start

from harness_compare.catalog import environments, harnesses, versions
from maintenance import pins

pytestmark = pytest.mark.slow
FAN_OUT = "orchestrator-workers"


@pytest.mark.parametrize("name", SHIPPED)
def test_pins_match_the_group(name):
    harness, group = SHIPPED[name], pins.wanted(pins.read_groups(), name)
    assert versions.inputs(harness) == list(map(Requirement, group)), "run maintenance.pins"
    for requirement in map(Requirement, group):
        assert harness.pinned_versions[canonicalize_name(requirement.name)] in requirement.specifier
    assert "://" not in harness.pins.read_text()


def test_import_linter_sees_every_harness():
    linter = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    (apart,) = (rule["modules"] for rule in linter["contracts"] if rule["type"] == "independence")
    assert {h.folder.name for h in SHIPPED.values()} == set(apart) < set(linter["root_packages"])


@pytest.fixture
def toy(tmp_path):
    folder = toys.build(tmp_path, "toy")
    (folder / "requirements.txt").write_text("six==1.16.0\n")
    return folder


def environment_of(toy):
    (folder,) = (path for path in (toy.parent / "cache" / "envs").iterdir() if path.is_dir())
    return folder


def test_what_is_missing_is_skipped_with_the_command_that_installs_it(tmp_path):
    defaults = {name: name for name, each in SHIPPED.items() if each.manifest.default}
    env = borrowing(tmp_path, **defaults) | {"COLUMNS": "80"}
    ran = compare_json(FAN_OUT, env=env)
    text = compare("show", "last", env=env).out
    assert ran.code == 0
    for result in ran.document["results"]:
        name = result["harness"]
        if SHIPPED[name].manifest.default or environments.in_project(SHIPPED[name]):
            assert result["status"] == "ok"
        else:
            assert result["status"] == "skipped" and f"install {name}`" in result["reason"]
            assert f"skipped: uv run python compare.py install {name}\n" in text


def test_install_list_and_uninstall(toy):
    env = {"HARNESS_COMPARE_CACHE": str(toy.parent / "cache")}

    def state():
        listed = compare_json("list", "--harness", toy, env=env).document
        return next(row["state"] for row in listed if row["name"] == "toy")

    assert state() == "not installed"
    assert compare("install", "--harness", toy, env=env).code == 0
    assert state() == "installed"
    assert compare("uninstall", "TOY", env=env).code == 0
    assert state() == "not installed"


DAMAGE = {
    "interrupted": lambda folder: (folder / "ready.json").unlink(),
    "half-written": lambda folder: (folder / "ready.json").write_text('{"python_ver'),
    "no interpreter": lambda folder: (folder / "bin" / "python").unlink(),
    "no packages": lambda folder: shutil.rmtree(folder / "lib"),
}


def test_an_unfinished_or_damaged_environment_is_built_again(toy):
    env = {"HARNESS_COMPARE_CACHE": str(toy.parent / "cache")}
    assert compare("install", "--harness", toy, env=env).code == 0
    for name, damage in DAMAGE.items():
        damage(environment_of(toy))
        assert "Installed toy" in compare("install", "--harness", toy, env=env).err, name
    DAMAGE["interrupted"](environment_of(toy))
    ran = toys.run([toy], FAN_OUT)
    assert ran.code == 0 and "Installing toy" in ran.err


def test_two_commands_at_once_share_one_install(toy):
    env = {"HARNESS_COMPARE_CACHE": str(toy.parent / "cache")}
    both = [start("install", "--harness", toy, env=env) for _ in range(2)]
    errors = [command.communicate()[1] for command in both]
    assert [command.returncode for command in both] == [0, 0]
    assert "".join(errors).count("Installing toy") == 1


def test_an_install_with_no_network_costs_only_its_row(toy, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = {
            "UV_DEFAULT_INDEX": f"http://user:hunter2@127.0.0.1:{closed.getsockname()[1]}/index",
            "UV_NO_CACHE": "1",
            "UV_HTTP_RETRIES": "0",
        }
        ran = toys.run(
            [toy, toys.build(tmp_path, "bare")], FAN_OUT, "--format", "json", env=offline
        )
    assert ran.code == 3 and "hunter2" not in ran.out + ran.err
    assert "install failed" in ran.result("toy", FAN_OUT)["reason"]
    assert ran.result("bare", FAN_OUT)["status"] == "ok"
    assert toys.run([toy], FAN_OUT).code == 0


def test_a_cache_that_cannot_be_written(toy, tmp_path):
    (tmp_path / "file").touch()
    ran = toys.run([toy], cache=tmp_path / "file" / "cache")
    assert ran.code == 3 and "HARNESS_COMPARE_CACHE" in ran.out
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "runs").touch()
    ran = toys.run([toy])
    assert ran.code == 0 and "could not be saved" in ran.err and "human-in-the-loop" in ran.out


@pytest.mark.parametrize("built_wrongly", [False, True])
def test_a_harness_that_needs_another_python_gets_it(tmp_path, monkeypatch, built_wrongly):
    monkeypatch.setenv("HARNESS_COMPARE_CACHE", str(tmp_path / "cache"))
    toy, ours = toys.build(tmp_path, "toy"), platform.python_version()
    if built_wrongly:
        assert compare("install", "--harness", toy).code == 0
    toys.Edit("harness.toml", "[fan_out]", f'python = ">=3.11,!={ours}"\n[fan_out]').apply(toy)
    if built_wrongly:
        harness = harnesses.load(toy)
        environment_of(toy).rename(environments.folder_for(harness, harness.pins))
    ran = toys.run([toy], FAN_OUT, "--format", "json")
    if "uv finds none" in ran.out:
        pytest.skip("this machine has only one Python")
    assert ran.code == 0 and ran.document["harnesses"]["toy"]["python"] not in (ours, None)


def test_a_python_ceiling_costs_only_its_own_row(tmp_path):
    ceiling = toys.Edit("harness.toml", 'title = "A toy"', 'title = "A toy"\npython = ">=3.2,<3.3"')
    pair = [toys.build(tmp_path, "ancient", [ceiling]), toys.build(tmp_path, "modern")]
    ran = toys.run(pair, FAN_OUT, "--format", "json")
    ancient, modern = json.loads(ran.out)["results"]
    assert ancient["status"] == "skipped" and "needs Python >=3.2,<3.3" in ancient["reason"]
    assert modern["status"] == "ok" and ran.code == 3
