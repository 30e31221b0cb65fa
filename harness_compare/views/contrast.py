"""Two configurations side by side: only what differs, and where their bytes go."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from harness_compare.cases.scorecard import SCORECARD
from harness_compare.results import merging
from harness_compare.results.document import Document
from harness_compare.results.rows import PROBE_PREFIX, Fact
from harness_compare.results.texts import line_diff
from harness_compare.results.wording import counted, figure, listed
from harness_compare.views import commands, probes, profiles, remedies
from harness_compare.views import harness_notes as notes
from harness_compare.views.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    Items,
    Paragraph,
    Table,
    Verbatim,
)
from harness_compare.views.profiles import Profile, differing

Differences = dict[str, tuple[Fact, Fact]]
_TIMED = ("ms ", "peak MB")
_EXCERPT = 110
_EXCERPTS = 3


class Side(NamedTuple):
    name: str
    document: Document
    profile: Profile

    @property
    def texts(self) -> dict[str, dict[str, str]]:
        """By case, then by role and kind. Only a user's own run has them."""
        rows = (self.document.find(self.name, case) for case in self.profile.requests)
        own = (row and self.document.find(row.same_as or self.name, row.case) for row in rows)
        return {row.case: row.texts for row in own if row and row.texts}


def side(document: Document, name: str) -> Side:
    return Side(name, document, profiles.profile(document, name))


class Pair(NamedTuple):
    a: Side
    b: Side

    @property
    def unlike(self) -> str | None:
        """Why their requests do not compare."""
        if len({each.name in each.document.agents for each in self}) > 1:
            return "your agent has a task and tools of its own"
        keys = merging.different_settings(self.a.document, self.b.document)
        return f"they were run with different {listed(keys)}" if keys else None

    @property
    def answers(self) -> Differences:
        found = differing(dict(self.a.profile.answers), dict(self.b.profile.answers))
        return {each: found[each] for each in probes.by_theme(found)}

    @property
    def cost(self) -> Differences:
        found = differing(self.a.profile.cost, self.b.profile.cost)
        if self.a.document is self.b.document:
            return found
        return {label: both for label, both in found.items() if not label.startswith(_TIMED)}

    @property
    def requests(self) -> dict[str, Differences]:
        theirs = {} if self.unlike else self.b.profile.requests
        found = {c: differing(own, theirs.get(c, {})) for c, own in self.a.profile.requests.items()}
        return {case: own for case, own in found.items() if own}

    @property
    def texts(self) -> dict[str, dict[str, tuple[str, str]]]:
        """Those that differ, in the cases for which both have any."""
        ours, theirs = self.a.texts, {} if self.unlike else self.b.texts
        found: dict[str, dict[str, tuple[str, str]]] = {}
        for case in (case for case in ours if case in theirs):
            # Approving and rejecting send mostly the same text, which is told once.
            told = [each for own in found.values() for each in own.items()]
            unequal = _unequal(ours[case], theirs[case]).items()
            found[case] = dict(each for each in unequal if each not in told)
        return {case: own for case, own in found.items() if own}

    @property
    def code(self) -> dict[str, tuple[str, str]]:
        one, other = self.a.profile.code, self.b.profile.code
        return _unequal(one, other) if one and other else {}


def _unequal(one: dict[str, str], other: dict[str, str]) -> dict[str, tuple[str, str]]:
    both = {key: (one.get(key, ""), other.get(key, "")) for key in one | other}
    return {key: texts for key, texts in both.items() if texts[0] != texts[1]}


def data(pair: Pair) -> dict[str, Any]:
    """Each difference is a list of A's value and B's."""
    return {
        "configurations": [each.name for each in pair],
        "answers": pair.answers,
        "probed_alone": {each.name: probed for each, probed in _probed_alone(pair)},
        "cost": pair.cost,
        "remedies": {
            each.name: remedy.model_dump()
            for each in pair
            if (remedy := each.document.info(each.name).remedy)
        },
        "requests": pair.requests,
        "requests_not_compared": pair.unlike,
        "texts": pair.texts,
        "mechanisms": differing(pair.a.profile.mechanisms, pair.b.profile.mechanisms),
        "code": {file: line_diff(*both) for file, both in pair.code.items()},
    }


def page(pair: Pair, full: bool) -> Iterator[Block]:
    yield Heading(" and ".join(notes.full_name(each.document, each.name) for each in pair))
    yield Items([(each.name, _identity(each)) for each in pair])
    yield from _answers(pair)
    yield from _cost(pair)
    yield from _requests(pair)
    yield from _texts(pair, full)
    yield from _code(pair, full)
    measured = dict.fromkeys(notes.provenance(each.document) for each in pair)
    yield Paragraph(" ".join([*measured, notes.DECLARED_KEY]), "dim")


def _identity(own: Side) -> str:
    info = own.document.info(own.name)
    told = [", ".join(f"{name} {at}" for name, at in list(info.versions.items())[:1])]
    if info.remedy:
        told.append(f"Remedy: {info.remedy.what}. It costs {remedies.cost(info.remedy)}")
    rows = own.document.only(own.name).results
    told += [f"Violated in {r.case}: {r.reason}" for r in rows if r.status == "violated"]
    return ". ".join(filter(None, told)) or ("your agent" if info.agent else "no version is known")


def _table(pair: Pair, title: str, rows: list[list[Cell | str]], prose: bool = False) -> Table:
    sides = (Column(each.name, numeric=not prose, wraps=prose) for each in pair)
    return Table([Column(title, wraps=True), *sides], rows)


def _rows(found: Differences, indent: str = "") -> list[list[Cell | str]]:
    return [[indent + label, *map(figure, both)] for label, both in found.items()]


def _grouped(found: dict[str, Differences]) -> list[list[Cell | str]]:
    rows: list[list[Cell | str]] = []
    for case, own in found.items():
        rows += [[Cell(case, "strong"), "", ""], *_rows(own, "  ")]
    return rows


def _probed_alone(pair: Pair) -> Iterator[tuple[Side, list[str]]]:
    for own, other in (pair, pair[::-1]):
        if alone := [each for each in own.profile.answers if each not in other.profile.answers]:
            yield own, alone


def _answers(pair: Pair) -> Iterator[Block]:
    def said(own: Side, probe: str) -> Cell:
        row = own.document.find(own.name, PROBE_PREFIX + probe)
        assert row
        return (
            Cell("yes", "good") if row.holds else Cell(probes.words(row), probes.answer(row).tone)
        )

    shared = pair.a.profile.answers.keys() & pair.b.profile.answers.keys()
    if shared:
        yield Heading(f"Answers: {len(pair.answers)} of {len(shared)} differ", 2)
    if pair.answers:
        needs = [Column("need", wraps=True), *(Column(own.name, wraps=True) for own in pair)]
        yield Table(needs, [[each, *(said(own, each) for own in pair)] for each in pair.answers])
    alike = [each for each in pair.a.profile.answers if each in shared and each not in pair.answers]
    if lacking := [each for each in alike if pair.a.profile.answers[each] != "yes"]:
        yield Paragraph(f"Neither has a yes for {listed(lacking)}.")
    for own, alone in _probed_alone(pair):
        yield Paragraph(f"Only {own.name} faced {counted(len(alone), 'other probe')}.", "dim")
    if not shared:
        yield Paragraph("No probe was run on both, so no answers are compared.", "dim")


def _cost(pair: Pair) -> Iterator[Block]:
    if any(each.name in each.document.agents for each in pair):
        return
    yield Heading("Cost", 2)
    if unscored := [each.name for each in pair if not each.document.find(each.name, SCORECARD)]:
        yield Paragraph(
            f"The scorecard was not measured for {listed(unscored, 'or')}, so speed, size, USD and "
            "the parts of a request are not compared. Measure both, and give that run as --from:"
        )
        only = ",".join(merging.unnumbered(each.name) for each in pair)
        yield Verbatim(commands.line("scorecard", "--only", only, "--out", "scored"), "sh")
    elif pair.cost:
        yield _table(pair, "fact", _rows(pair.cost))
    else:
        yield Paragraph("Nothing that was measured on both differs.")


def _requests(pair: Pair) -> Iterator[Block]:
    shared = [case for case in pair.a.profile.requests if case in pair.b.profile.requests]
    if pair.unlike:
        yield Paragraph(f"Requests are not compared, since {pair.unlike}.", "dim")
    elif shared:
        yield Heading("Requests, and where their bytes go", 2)
        if pair.requests:
            yield _table(pair, "task", _grouped(pair.requests))
        if same := [case for case in shared if case not in pair.requests]:
            yield Paragraph(f"Calls and bytes are the same in {listed(same)}.", "dim")


def _size(text: str) -> int:
    """Without the indentation that schemas are saved with."""
    return len(re.sub(r"\n +", "", text).encode())


def _texts(pair: Pair, full: bool) -> Iterator[Block]:
    if not pair.texts:
        return
    yield Heading("Bytes of the texts that differ, by role", 2)
    sizes: dict[str, Differences] = {
        case: {key: (_size(one), _size(other)) for key, (one, other) in own.items()}
        for case, own in pair.texts.items()
    }
    yield _table(pair, "role and text", _grouped(sizes))
    yield Paragraph("Each distinct text of a role's first and last request counts once.", "dim")
    every = {
        f"{case}, {key}": both for case, own in pair.texts.items() for key, both in own.items()
    }
    if full:
        yield from _diffs(pair, every)
        return
    for place, own in enumerate(pair):
        theirs = {line.strip() for both in every.values() for line in both[1 - place].splitlines()}
        lines = {line.strip() for both in every.values() for line in both[place].splitlines()}
        only = sorted(lines - theirs - {""}, key=lambda line: (len(line), line))
        # Of lines that begin alike, the longest stands for all.
        sizes_of = {_excerpt(line): _size(line) for line in only}
        if longest := sorted(sizes_of, key=sizes_of.__getitem__, reverse=True)[:_EXCERPTS]:
            yield Heading(f"The longest lines that only {own.name} sends", 2)
            yield Items([(counted(sizes_of[each], "byte"), each) for each in longest])


def _excerpt(line: str) -> str:
    return line if len(line) <= _EXCERPT else f"{line[:_EXCERPT]}…"


def _code(pair: Pair, full: bool) -> Iterator[Block]:
    mechanisms = differing(pair.a.profile.mechanisms, pair.b.profile.mechanisms)
    if mechanisms or pair.code:
        yield Heading("Code", 2)
    if mechanisms:
        yield _table(pair, "how", _rows(mechanisms), prose=True)
    if full:
        yield from _diffs(pair, pair.code)
    elif pair.code:
        yield Paragraph(f"These files differ, as --full shows: {', '.join(pair.code)}.")


def _diffs(pair: Pair, texts: dict[str, tuple[str, str]]) -> Iterator[Block]:
    for what, both in texts.items():
        yield Heading(f"{what} (- {pair.a.name}, + {pair.b.name})", 2)
        yield Verbatim(line_diff(*both), "diff")
