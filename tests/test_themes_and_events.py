"""A theme's name stands for its probes, and events can be followed as they happen."""

import json
import shlex
from urllib.request import Request, urlopen

import toys
from support import compare, compare_json, start

from harness_compare import cases
from harness_compare.cases.themes import PROBES, THEMES


def test_each_probe_has_one_theme():
    assert sorted(PROBES) == sorted(probe for each in cases.patterns() for probe in each.probes)
    assert not set(THEMES) & {*PROBES, *cases.PATTERNS}


def test_a_theme_works_where_a_probe_does(tmp_path):
    toy, run = toys.build(tmp_path, "sound"), tmp_path / "run"
    ran = toys.run(
        [toy], "probe", "Conversations,edited-approval", "--out", run, "--format", "json"
    )
    assert list(ran.document["questions"]) == ["edited-approval", *THEMES["conversations"]]
    shown = compare_json("show", run, "sound", "conversations").document["results"]
    assert [row["case"] for row in shown] == [f"probe/{each}" for each in THEMES["conversations"]]
    by_theme = compare_json("choose", "--need", "crashes").document
    assert by_theme == compare_json("choose", *THEMES["crashes"]).document
    assert "Did you mean 'crashes'?" in compare("probe", "crashs").err


def test_the_published_matrix_is_one_band_at_80_columns():
    lines = compare("show", "published", env={"COLUMNS": "80"}).out.splitlines()
    for name in [*(f"{theme}:" for theme in THEMES), "conversation-survives-interruption  "]:
        assert sum(line.startswith(name) for line in lines) == 1, name


def test_events_come_while_the_run_waits_and_are_those_that_it_saves(tmp_path):
    toy, out = toys.build(tmp_path, "sound"), tmp_path / "run"
    arguments = ["human-in-the-loop", "--decision", "ask", "--events", "--out", out]
    env = {"HARNESS_COMPARE_CACHE": str(tmp_path / "cache")}
    with start(*arguments, "--harness", toy, "--only", "sound", env=env) as process:
        seen = []
        while not seen or seen[-1]["kind"] != "approval_asked":
            seen.append(json.loads(process.stdout.readline()))
        process.stdin.write("y\n")
        process.stdin.flush()
        *seen, result = [*seen, *map(json.loads, process.stdout)]
    assert (process.returncode, result["kind"], result["status"]) == (0, "result", "ok")
    saved = map(json.loads, (out / result["history"]).read_text("utf-8").splitlines())
    assert [(e["n"], e["kind"]) for e in seen] == [(e["n"], e["kind"]) for e in saved]
    assert {(e["harness"], e["case"]) for e in seen} == {("sound", "human-in-the-loop/ask")}
    assert str(tmp_path) not in json.dumps(seen)
    assert compare("--events", "--format", "json").code == 2


def test_serve_offers_its_events():
    with start("serve") as server:
        try:
            line = next(each for each in server.stdout if "FAKE_LLM_URL" in each)
            url = shlex.split(line)[1].partition("=")[2]
            body = {"model": "any", "messages": [{"role": "user", "content": "Hello\n\ndata: x"}]}
            with urlopen(f"{url}/events") as stream:
                urlopen(Request(f"{url}/v1/chat/completions", json.dumps(body).encode())).close()
                data = (json.loads(each[6:]) for each in stream if each.startswith(b"data: "))
                request, reply = next(data), next(data)
                assert stream.headers.get_content_type() == "text/event-stream"
        finally:
            server.terminate()
    assert (request["kind"], json.loads(request["body"])) == ("request", body)
    assert (reply["kind"], reply["status"], reply["call"]) == ("reply", 200, request["call"])
