"""The commands that only read, each in a process of its own: what they load, and their colour."""

import re

import direct
import pytest
from rich.cells import cell_len
from support import compare

SLOW = re.compile(
    r"(aiohttp|asyncio|jinja2|psutil|pygments|rich\.console)\b"
    r"|harness_compare\.(agents|runner|server|results\.events|cases\..*probes)"
)
COLOUR = {"FORCE_COLOR": "1", "NO_COLOR": "", "TERM": "xterm"}


@pytest.mark.parametrize(
    "command",
    ["list", "choose one-trace", "show published", "diff published published", "explain adk maf"],
)
def test_it_imports_nothing_slow_that_it_does_not_need(command):
    ran = compare(*command.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = [line.rpartition("|")[2].strip() for line in ran.err.splitlines()]
    assert ran.code == 0 and ran.out and "harness_compare.views.terminal" in imported
    assert list(filter(SLOW.match, imported)) == []


def test_colour_adds_only_colour_and_a_pipe_gets_none_unless_it_asks():
    plain, coloured = (direct.compare("show", "published", "adk", env=e).out for e in ({}, COLOUR))
    assert "\x1b[32myes\x1b[0m" in coloured and "\x1b" not in plain
    assert re.sub(r"\x1b\[\d+m", "", coloured) == plain


def test_wide_characters_and_long_words_are_wrapped_whole(tmp_path):
    text = "漢字 " * 30 + "x" * 90 + " 😀" * 30
    (file := tmp_path / "results.json").write_text(
        '{"schema": 1, "harnesses": {"a": {}}, "results": '
        f'[{{"harness": "a", "case": "probe/b", "holds": true, "verdict": "{text}"}}]}}',
        "utf-8",
    )
    out = direct.compare("show", file, "a", "b", env={"COLUMNS": "40"}).out
    assert max(map(cell_len, out.splitlines())) == 40
    assert "".join(text.split()) in "".join(out.split())
