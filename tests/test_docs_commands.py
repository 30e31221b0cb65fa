"""A command that a reader copies from any page runs after the README's install step."""

import importlib.util
import re
import shlex
import sys
from functools import cache
from pathlib import Path

import pytest
from support import ROOT, SHIPPED

from harness_compare import cases, cli
from harness_compare.cases import themes
from harness_compare.cli.options import flattened
from harness_compare.errors import split_names
from harness_compare.results import saved

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("*_harness/README.md")]
ON_ANY_SYSTEM = {"bash", "curl", "grep", "sleep", "kill", "eval", "until", "do", "done", "break"}
REMEDIES = [remedy.name for each in SHIPPED.values() for remedy in each.remedies]
NAMES = {
    "only": [*SHIPPED, *REMEDIES],
    "origin": [*SHIPPED, *REMEDIES],
    "patterns": cases.PATTERNS,
    "probes": [*themes.PROBES, *themes.THEMES],
}
READS_PUBLISHED = re.compile(r"(choose|explain|show published)\b(?!.*--from)")
LOAD_ONCE = cache(saved.load)


def commands(script):
    """The words of each simple command, without variables before it and redirections after it."""
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        marked = "\0".join("\n" if word in ("|", "||", "&&", ";", "&") else word for word in lexer)
        for command in marked.split("\n"):
            bare = re.sub(r"^([A-Z_]+=[^\0]*\0)+|\0>>?\0.*", "", command.strip("\0"))
            if bare:
                yield bare.split("\0")


def copied(page):
    """Those in fences, and those in the prose that have no placeholder."""
    text = page.read_text("utf-8")
    fenced = re.findall(r"(?ms)^```sh\n(.*?)^```", text)
    inline = re.findall(r"`((?:harness-compare|uv) [^`]*)`", re.sub(r"(?ms)^```.*?^```", "", text))
    whole = [" ".join(each.split()) for each in inline if not re.search(r"\b[A-Z]{3,}\b", each)]
    return [words for script in [*fenced, *whole] for words in commands(script)]


def problem(words, monkeypatch):
    match words:
        case ["harness-compare", *rest] | ["uv", "run", "harness-compare", *rest]:
            return problem_with_ours(rest, monkeypatch)
        case ["uv", "run", "python", "compare.py", *rest]:
            return problem_with_ours(rest, monkeypatch)
        case ["uv", "run", "python", "-m", module, *_]:
            return None if importlib.util.find_spec(module) else "no such module"
        case ["uv", "run", program, *_]:
            return None if Path(sys.executable).with_name(program).exists() else "not installed"
    return None if words[0] in ("uv", *ON_ANY_SYSTEM) else "the install step does not give it"


def problem_with_ours(arguments, monkeypatch):
    """What only reads the published results is run. The rest is parsed, and its names looked up."""
    given = {}

    def only_parsed(command):
        def keep(**values):
            given.update(values)

        keep.__signature__ = flattened(command).__signature__
        return keep

    runs = READS_PUBLISHED.match(" ".join(arguments))
    monkeypatch.setattr(cli, "flattened", flattened if runs else only_parsed)
    monkeypatch.setattr(saved, "load", LOAD_ONCE)
    with pytest.raises(SystemExit) as left:
        cli.main(list(arguments))
    if left.value.code:
        return f"exit status {left.value.code}"
    for option, known in NAMES.items():
        value = given.get(option) or []
        if unknown := set(split_names([value] if isinstance(value, str) else value)) - set(known):
            return f"unknown: {unknown}"
    files = [word for word in arguments if word.startswith("examples/")]
    return next((f"no {file}" for file in files if not (ROOT / file).exists()), None)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_commands_run_as_typed(page, monkeypatch):
    found = {shlex.join(words): problem(words, monkeypatch) for words in copied(page)}
    assert {command: why for command, why in found.items() if why} == {}
    assert "`compare.py" not in page.read_text("utf-8")


@pytest.mark.parametrize(
    "script",
    [
        "compare.py probe",
        "harness-compare prob",
        "A=1 harness-compare probe \\\n  --onyl strands",
        "harness-compare probe crashs --only strands",
        "harness-compare new mine --from strands+nothing",
        "harness-compare choose --need nothing > decision.md",
        "harness-compare list | jq .",
        "uv run python -m maintenance.nothing",
    ],
)
def test_a_wrong_command_is_noticed(script, monkeypatch):
    assert any(problem(words, monkeypatch) for words in commands(script))


def test_the_readme_opens_with_the_install_step_and_has_the_test_command():
    first = copied(ROOT / "README.md")[:5]
    assert first[0] == ["uv", "tool", "install", "."] and ["uv", "run", "pytest"] in first
