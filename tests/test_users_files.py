"""Only what we wrote is deleted or replaced, and only our own paths are left out of it."""

import json
import os
import shutil
from pathlib import Path

import direct
import pytest
import toys
from support import ROOT, compare, saved_text

RELEASED = Path(__file__).parent / "released" / "schema-1" / "patterns"
FAN_OUT = "orchestrator-workers"
OLD_SUMMARY = "## orchestrator-workers\n\n† declared by the harness; all else is observed.\n"


@pytest.fixture
def toy(tmp_path):
    return toys.build(tmp_path, "toy")


def write(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def released_run(folder):
    shutil.copytree(RELEASED, folder)
    write(folder / "results.md", OLD_SUMMARY)
    return folder


def test_old_runs_make_way_and_the_users_files_stay(toy, tmp_path):
    runs = tmp_path / "cache" / "runs"
    ours = [released_run(runs / f"20240101-000000-{n:06}") for n in range(1, 23)]
    mine = [
        *(write(runs / f"{n}-training" / "weights") for n in range(25)),
        write(runs / "20240101-000000-000000" / "results.json"),
        write(runs / "zebra" / "results.json"),
        write(ours[0] / "notes.txt"),
        write(ours[0] / "results.md"),
    ]
    kept = released_run(runs / "0-kept")
    assert toys.run([toy], FAN_OUT).code == 0
    assert all(path.read_text() == "mine" for path in mine) and (kept / "results.json").exists()
    assert sorted(path.name for path in ours[0].iterdir()) == ["notes.txt", "results.md"]
    assert [run.exists() for run in ours[1:4]] == [False, False, True]
    env = {"HARNESS_COMPARE_CACHE": str(runs.parent)}
    assert "toy" in direct.compare("show", "last", env=env).out


def test_uninstall_leaves_the_users_environments(toy, tmp_path):
    envs, env = tmp_path / "cache" / "envs", {"HARNESS_COMPARE_CACHE": str(tmp_path / "cache")}
    assert compare("install", "--harness", toy, env=env).code == 0
    (ours,) = (path for path in envs.iterdir() if path.is_dir())
    copy = shutil.copytree(ours, envs / "toy.backup", symlinks=True)
    (envs / "vanilla.cpython-311.0123456789ab").symlink_to(copy)
    mine = [write(envs / name / "pyvenv.cfg") for name in ("py3.11", "vanilla.old", "plain")]
    ran = compare("uninstall", "--all", env=env)
    assert ran.code == 0 and "py3" not in ran.out and not ours.exists()
    assert all(path.exists() for path in (*mine, copy / "ready.json"))


def test_a_report_replaces_only_a_report(tmp_path):
    page = tmp_path / "index.html"

    def report():
        return direct.compare("report", RELEASED, "--out", page)

    assert report().code == report().code == 0
    ours = page.read_text("utf-8")
    for text in ("<!doctype html><title>Home</title>", ours.replace("<main>", "<main>Mine")):
        write(page, text)
        assert "is not a report" in report().err and page.read_text("utf-8") == text
    as_0_1_0_wrote_it = (
        '\n<!doctype html>\n<title>Agent frameworks compared</title><dialog id="evidence"></dialog>'
    )
    for text in (as_0_1_0_wrote_it, ""):
        write(page, text)
        assert report().code == 0
    page.unlink()
    os.mkfifo(page)
    assert report().code == 2 and page.is_fifo()


@pytest.mark.parametrize("beside", ["nothing", "histories", "a run", "a released run", "a link"])
def test_a_run_does_not_replace_the_users_results_md(toy, tmp_path, beside):
    out, text = tmp_path / "out", "## My results\n"
    if beside == "histories":
        (out / "histories").mkdir(parents=True)
    elif beside == "a run":
        toys.run([toy], FAN_OUT, "--out", out)
        text += (out / "results.md").read_text("utf-8")
    elif beside == "a released run":
        released_run(out)
    elif beside == "a link":
        out.mkdir()
        (out / "results.md").symlink_to(tmp_path / "elsewhere.md")
    write(out / "results.md", text)
    ran = toys.run([toy], FAN_OUT, "--out", out)
    assert ran.code == 2 and "results.md" in ran.err
    assert (out / "results.md").read_text("utf-8") == text


def test_a_file_that_appears_during_the_run_stays(tmp_path):
    summary = tmp_path / "out" / "results.md"
    writes = toys.Edit("model.py", None, f"open({str(summary)!r}, 'w').write('mine')")
    ran = toys.run([toys.build(tmp_path, "toy", [writes])], FAN_OUT, "--out", summary.parent)
    assert ran.code == 3 and FAN_OUT in ran.out and summary.read_text() == "mine"


def test_a_released_run_is_replaced_but_not_what_was_added_to_it(toy, tmp_path):
    out = released_run(tmp_path / "out")
    (old,) = out.glob("histories/*/vanilla")
    mine = [write(old / "notes.jsonl"), write(old / "notes.log")]
    mine.append(write(out / "histories/deadbeef/toy/import.log"))
    for _ in range(2):
        assert toys.run([toy], FAN_OUT, "--topic", "histories/deadbeef/", "--out", out).code == 0
    assert sorted(old.iterdir()) == mine[:2] and mine[2].exists()


@pytest.mark.parametrize("text", ["Acme{home}", "{home}", 'é "{home}/notes.txt"\n{home}.'])
def test_the_users_text_is_kept_and_real_paths_are_not(tmp_path, text):
    home = tmp_path / "home"
    text = text.format(home=home)
    prints = toys.Edit("model.py", None, f"print(__file__, {str(home / 'secret')!r})")
    scenario = f"topics = [{json.dumps(text)}]\n[payment]\nrecipient = {json.dumps(text)}"
    ran = toys.run(
        [toys.build(home, "toy", [prints])],
        *("--scenario", write(tmp_path / "scenario.toml", scenario)),
        *("--out", tmp_path / "out", "--format", "json"),
        env={"HOME": str(home)},
    )
    assert ran.code == 0
    assert ran.document["settings"]["topics"] == [text]
    history = tmp_path / "out" / ran.result("toy", "human-in-the-loop/approve")["history"]
    events = map(json.loads, history.read_text("utf-8").splitlines())
    assert [e["arguments"]["recipient"] for e in events if e.get("receipt")][-1] == text
    saved = saved_text(tmp_path / "out")
    assert "<toy_harness>/model.py <home>/secret" in saved
    assert not any(str(path) in saved for path in (home / "toy", home / "cache", ROOT))
