"""Any `agent.toml` is read or is refused in a sentence, and reads the same however it was saved."""

import json
import random
import re
import tomllib

import pytest
from support import ROOT

from harness_compare.check import subject
from harness_compare.errors import BadInput

SEEDS = range(400)
FILES = [
    re.sub(r'= "(python|node|curl) ', '= "sh ', path.read_text("utf-8"))
    for path in sorted(ROOT.glob("examples/*/agent.toml"))
]
KEYS = """schema name accept allow framework fallback_model commands start approve reject edit setup
    input service command health env PATH calls tool arguments gated effect key replies texts
    faults""".split()  # noqa: SIM905
TEXTS = [
    *("", " ", "\0", "\n", "'", "\\", "{", "{id}", "{sate}", "{arguments}", "é", "\x1b[2J", "''"),
    *("a" * 5000, "sh -c", "/", "./", ":", "a:b", "..:f", "/:f", "a.py:", "POST /", "x:99999", "="),
    *("{state}", "http://localhost:65999/", "[" * 300, "a/" * 3000, "\\\n", "#", "a:" + "b" * 300),
]
VALUES = ["0", "-1", "1.0", "true", "nan", "9" * 5000, "2027-01-02", "07:32:00", "[]", "{}", "[{}]"]
VALUES += ["[" * 300 + "]" * 300, "{a=" * 300 + "1" + "}" * 300, "[" * 2000 + "]" * 2000]


def value(dice):
    text = json.dumps("".join(dice.choices(TEXTS, k=dice.randint(1, 2))))
    nested = [f"[{text}]", f"{{ {dice.choice(KEYS)} = {text} }}", f"{{ {text} = {text} }}"]
    return dice.choice([text, text, text, dice.choice(VALUES), dice.choice(nested)])


def damaged(dice):
    lines = dice.choice(FILES).splitlines()
    for _ in range(dice.randint(1, 2)):
        line = lines[place := dice.randrange(len(lines))]
        lines[place] = dice.choice(
            [
                *[f"{line.partition(' = ')[0] or 'name'} = {value(dice)}"] * 4,
                f"{line}\n{dice.choice(KEYS)} = {value(dice)}",
                f"{line}\n{json.dumps(dice.choice(TEXTS))} = 1",
                line[:-1] + json.dumps(dice.choice(TEXTS))[1:],
                line[: dice.randint(0, len(line))],
                "",
            ]
        )
    return "\n".join(lines) + "\n"


def outcome(path, content):
    path.write_bytes(content)
    try:
        return subject.load([str(path)], False, [], [], []).file
    except BadInput as error:
        said = str(error)
    assert said.startswith(f"{path}: "), content
    return said


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.toml"


def test_a_damaged_file_is_read_as_it_is_written_or_is_refused(path):
    read = 0
    for seed in SEEDS:
        text = damaged(random.Random(seed))
        if not isinstance(file := outcome(path, text.encode()), str):
            read += 1
            written = tomllib.loads(text)
            assert file.commands.model_dump(exclude_none=True) == written["commands"], seed
            assert [c.tool for c in file.calls] == [c["tool"] for c in written.get("calls", [])]
    assert len(SEEDS) / 20 < read < len(SEEDS) / 2


def test_so_is_one_with_any_bytes_in_it(path):
    for dice in map(random.Random, SEEDS):
        content = dice.choice(FILES).encode(dice.choice(["utf-8", "utf-16", "utf-32"]))
        place = dice.choice([0, dice.randrange(len(content))])
        outcome(path, content[:place] + dice.randbytes(dice.randint(1, 4)) + content[place + 1 :])


def test_how_it_was_saved_changes_nothing(path):
    encodings = ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"]
    several_lines = (
        "[commands]\nstart = \"\"\"\nsh -c \\\n  'a\nb'\"\"\"\nrecover = '''sh \\\n a'''\n"
    )
    for dice in map(random.Random, SEEDS[:100]):
        text = dice.choice([several_lines, *FILES, damaged(dice)])
        saved = text.replace("\n", dice.choice(["\r\n", "\n"])).encode(dice.choice(encodings))
        assert outcome(path, saved) == outcome(path, text.encode())
