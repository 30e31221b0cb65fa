"""A choice, as a record to paste into a design document."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from harness_compare.cases import themes
from harness_compare.cases.scorecard import SCORECARD
from harness_compare.results import choice
from harness_compare.results.choice import Candidate
from harness_compare.results.document import Document
from harness_compare.results.wording import DECLARED, counted, listed, times
from harness_compare.views import commands, probes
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
    cell,
)
from harness_compare.views.decision import candidates
from harness_compare.views.decision.candidates import Line

_REMEDY = (
    "Each framework is shown in the one configuration that comes nearest, and of equals the "
    "cheapest. NAME+REMEDY is that framework with a remedy: settings or code beyond what its "
    "guide leads with. Unknown never counts as yes."
)
_PICK = "With --pick NAME it is the decision for one, with its evidence and its remedy's limits."


class Decision(NamedTuple):
    document: Document
    questions: dict[str, str]
    """By need, when it is met."""
    found: list[Candidate]
    pick: Candidate | None
    unprobed: list[str]
    asked: list[str]
    """The needs, themes and presets, as they were named."""
    runs: list[str]

    @property
    def in_view(self) -> list[Candidate]:
        """Those that the reader may go on with. Where none qualifies, the nearest."""
        if self.pick:
            return [self.pick]
        groups = _groups(self.found)
        qualified = [*groups["Qualify"], *groups["Qualify with a remedy"]]
        return qualified or groups["Miss by one"]


def page(decision: Decision) -> Iterator[Block]:
    document, pick = decision.document, decision.pick
    yield from _decided(decision, pick) if pick else _open(decision)
    others = [c for c in decision.found if not pick or c.configuration != pick.configuration]
    groups = _groups(others)
    if others:
        yield Heading("Alternatives" if pick else "Needs by candidate", 2)
        yield Paragraph(_tally(document, decision.found) + " " + _REMEDY if pick else _REMEDY)
        yield candidates.matrix(document, groups, list(decision.questions))
    if costed := [*decision.in_view, *(c for c in others if pick and c.qualifies)]:
        yield Heading("Licence, services and cost", 2)
        yield from candidates.costs(document, costed)
    if not pick and (lines := list(_shortfalls(decision))):
        yield Heading("What each takes, and what it lacks outside these needs", 2)
        yield Items(lines)
    for title in ("Miss by one", "Unknown", "Excluded"):
        if groups[title]:
            yield Heading(title, 2)
            yield Items([line for each in groups[title] for line in _why_not(decision, each)])
    yield from _small_print(decision)


def _groups(found: list[Candidate]) -> dict[str, list[Candidate]]:
    def standing(wanted: choice.Standing) -> list[Candidate]:
        return sorted((c for c in found if c.standing == wanted), key=choice.distance)

    return {
        "Qualify": standing("qualifies"),
        "Qualify with a remedy": standing("with_remedy"),
        "Miss by one": [each for each in found if each.misses_by_one],
        "Unknown": standing("unknown"),
        "Excluded": [each for each in standing("excluded") if not each.misses_by_one],
    }


def _open(decision: Decision) -> Iterator[Block]:
    yield Heading("Choice of an agent framework")
    yield Paragraph(_tally(decision.document, decision.found), "strong")
    yield from _needs(decision, "Why it matters", lambda need: themes.guide(need).why)


def _needs(decision: Decision, title: str, more: Callable[[str], Cell | str]) -> Iterator[Block]:
    yield Heading("Needs", 2)
    yield Table(
        [Column(each, wraps=True) for each in ("Need", "Met when", title)],
        [[candidates.titled(need), met, more(need)] for need, met in decision.questions.items()],
    )


def _tally(document: Document, found: list[Candidate]) -> str:
    frameworks = [c for c in found if c.framework != document.baseline]
    groups = _groups(frameworks)
    plain, remedied = len(groups["Qualify"]), len(groups["Qualify with a remedy"])
    told = [
        f"Frameworks that qualify: {plain or 'none'} of {len(frameworks)} by default, and "
        f"{remedied or 'none'}{' more' * bool(plain and remedied)} with a remedy."
    ] * bool(frameworks)
    for own in (c for c in found if c.framework == document.baseline):
        if own.standing == "qualifies":
            told.insert(0, f"No framework is needed: the baseline, {own.framework}, qualifies.")
        elif own.qualifies:
            told.append(f"The baseline, which has no framework, qualifies as {own.configuration}.")
        else:
            told.append(f"The baseline, {own.framework}, does not qualify.")
    return " ".join(told)


def _decided(decision: Decision, pick: Candidate) -> Iterator[Block]:
    document, total = decision.document, len(decision.questions)
    yield Heading(f"Decision: use {candidates.name(document, pick)}")
    met = f"{total - len(pick.unmet)} of our {counted(total, 'need')}"
    if pick.qualifies:
        cured = [need for need in decision.questions if candidates.by_remedy(document, pick, need)]
        why = f" Without the remedy it would miss {listed(cured)}." * bool(cured)
        yield Paragraph(f"We choose {pick.configuration}, which meets {met}.{why}", "strong")
    else:
        broke = ", and it broke a rule that every run must keep" * bool(pick.violations)
        told = f"We choose {pick.configuration}, although it does not qualify"
        yield Paragraph(f"{told}: it is known to meet {met}{broke}.", "strong")
        yield Heading("What we accept by choosing it", 2)
        yield Items(candidates.reasons(pick, in_words=True))
    yield from _needs(decision, "What was seen", lambda need: _seen(pick, need))
    noted: dict[str, list[str]] = {}
    for need, row in pick.evidence.items():
        if row and row.note:
            noted.setdefault(row.note, []).append(need)
    if noted:
        yield Items([(f"Note{DECLARED}", f"On {listed(on)}: {note}") for note, on in noted.items()])
    if remedy := list(candidates.remedy(document, pick)):
        limits = candidates.limits(document, pick)
        yield Heading("What it takes", 2)
        yield Items([*remedy, *((f"Limit{DECLARED}", each) for each in limits)])
    if lacking := candidates.elsewhere(document, pick, in_words=True):
        yield Heading("Outside our needs", 2)
        yield Items(lacking)


def _seen(pick: Candidate, need: str) -> Cell:
    row = pick.evidence[need]
    return Cell(probes.words(row), probes.answer(row).tone) if row else candidates.answer(row)


def _under(label: Cell, first: str, lines: Iterable[Line]) -> Iterator[Line]:
    yield label, first
    for title, value in lines:
        told = cell(value)
        yield "", told._replace(text=f"{title}: {told.text}")


def _shortfalls(decision: Decision) -> Iterator[Line]:
    document = decision.document
    for each in decision.in_view:
        told = [*candidates.remedy(document, each), *candidates.elsewhere(document, each)]
        name = candidates.name(document, each)
        if limits := candidates.limits(document, each):
            name += f", which declares {counted(len(limits), 'limit')}"
        yield from _under(Cell(each.configuration, "strong"), name, told)


def _why_not(decision: Decision, candidate: Candidate) -> Iterator[Line]:
    document, told = decision.document, candidates.reasons(candidate)
    in_reach = candidate.misses_by_one or candidate.standing == "unknown"
    if in_reach and candidate not in decision.in_view:
        told += candidates.remedy(document, candidate)
    label = Cell(candidate.configuration, "warn" if in_reach else "bad")
    return _under(label, candidates.name(document, candidate), told)


def _small_print(decision: Decision) -> Iterator[Block]:
    document, needs = decision.document, list(decision.questions)
    if unproven := [(need, g.not_proven) for need in needs if (g := themes.GUIDES.get(need))]:
        yield Heading("What a yes does not prove", 2)
        yield Items(list(unproven))
    yield Heading("What was not measured", 2)
    yield Items(list(not_measured(decision)))
    yield Heading("How it was measured", 2)
    yield Paragraph(f"{notes.provenance(document)} {notes.DECLARED_KEY}")
    kept = [each.configuration for each in decision.in_view or decision.found]
    shown = document.only(*(name for name in kept if name in document.harnesses))
    yield from notes.wires(shown)
    yield from notes.on_probes(shown, needs)
    yield from notes.caveats(shown, overrides=bool(decision.pick))
    again = ["choose", *decision.asked, *(w for run in decision.runs for w in ("--from", run))]
    if pick := decision.pick:
        # A framework's name alone would pick its nearest configuration.
        plain = pick.configuration == pick.framework and pick not in decision.found
        yield Paragraph("This record comes from:")
        again += ["--pick", pick.configuration + "+plain" * plain]
    else:
        yield Paragraph(f"This record comes from the command below. {_PICK}")
    yield Verbatim(commands.line(*again), "sh")


def not_measured(decision: Decision) -> Iterator[tuple[str, str]]:
    yield "Answer quality", "The model is a scripted fake, so this says nothing of it."
    yield "Production", "Real providers, load, several machines and security were not tried."
    rows = [row for c in decision.in_view for row in c.evidence.values() if row]
    judged = [row for row in rows if row.status in ("ok", "violated")]
    if runs := sorted({row.repeats.runs if row.repeats else 1 for row in judged}):
        often = times(runs[0]) if len(runs) == 1 else f"{runs[0]} to {runs[-1]} times"
        yield "Rare races", f"Each answer was measured {often}, so a rare fault can go unseen."
    remedied = [c.configuration for c in decision.in_view if c.configuration != c.framework]
    if remedied:
        scored = any(decision.document.find(name, SCORECARD) for name in remedied)
        speed = ", nor was their speed or memory measured" * (not scored)
        yield "Remedies", f"The licences of packages that they add were not read{speed}."
    if decision.unprobed:
        yield "Not probed in this run", f"{listed(decision.unprobed)}."
