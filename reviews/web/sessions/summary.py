"""What a run has done, for someone who comes back to it.

It is read from the findings of the calls that ran.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from reviews import access
from reviews.access import Principal
from reviews.inspection import Effect, Finding, Inspection
from reviews.inspection.files import looks_rebuilt
from reviews.models import Request
from reviews.models.request_queries import FAILED, RequestQuerySet
from reviews.models.words import Status
from reviews.text import exact_json
from reviews.web.previews import command

REACH = 20_000  # of the latest calls that did more than read
_MOST_FILES, _MOST_LINES, _MOST_TESTS = 200, 50, 5

_BEYOND, _EDITED = "Beyond the project", "Ran as edited"
_HEADINGS = ("Tests", "Commits", "Deleted", "Published", _BEYOND, _EDITED)
_TEST_TASK = re.compile(r"\b(?:tests?|spec|e2e)\b")
_MESSAGE = re.compile(
    r"""<<\S+ ⏎ (?!\[\d)(.+?) ⏎ |\s(?:-\w*m|--message)[ =]?(?:"(?!\$\()([^"⏎]+)|'([^'⏎]+)|([\w.-]+))"""
)
# After one of these, the line's exit status is another command's.
_HIDES_THE_STATUS = re.compile(r"[|;⏎]|(?<![&>])&(?![&>])")


class Line(NamedTuple):
    """Something that a call did."""

    request: Request
    text: str
    result: str = ""


@dataclass
class Summary:
    files: list[tuple[str, int]] = field(default_factory=list)  # how often each was changed, latest first
    tests: list[Line] = field(default_factory=list)  # the latest result of each command
    lines: dict[str, list[Line]] = field(default_factory=dict)  # by heading, latest first
    counts: Counter[str] = field(default_factory=Counter)  # by heading; the lists above may be cut
    changed_since_tests: int = 0
    is_cut: bool = False

    @property
    def sections(self) -> list[tuple[str, list[Line], int]]:
        return [(heading, lines, self.counts[heading]) for heading, lines in self.lines.items() if lines]


def summary_of(who: Principal, requests: RequestQuerySet) -> Summary:
    ran = requests.filter(~Q(claim="") | ~Q(outcome_json=""), proceed=True)
    eventful = ran.exclude(effects__in=["", f"{Effect.READ} "]).annotate(failed=FAILED).order_by("-id")
    calls = list(eventful.values_list("id", "status", "effects", "inspection_json", "failed")[:REACH])
    summary, files, deeds_of = Summary(is_cut=len(calls) == REACH), Counter[str](), cache(_deeds)
    found: dict[str, list[tuple[UUID, str]]] = {heading: [] for heading in _HEADINGS}
    for request_id, status, effects, inspection_json, failed in calls:
        # The findings of an edited call tell of what was proposed, and its title of what ran.
        for heading, text in [(_EDITED, "")] if status == Status.EDITED else deeds_of(inspection_json):
            if failed and heading in ("Files", "Commits") and len(effects.split()) == 1:
                continue  # nothing else in the call can be what failed
            if heading == "Tests" and not found[heading]:
                summary.changed_since_tests = len(files)
            if heading == "Files":
                files[text] += 1
            else:
                found[heading].append((request_id, text))
    summary.files = list(files.items())[:_MOST_FILES]
    summary.counts.update({heading: len(each) for heading, each in found.items()}, Files=len(files))
    ids = [request_id for each in found.values() for request_id, _ in each[:_MOST_LINES]]
    by_id = (
        access.requests(who).only("title", "preview", "effects", "created_at", "outcome_json").in_bulk(ids)
    )
    for heading, each in found.items():
        summary.lines[heading] = [_line(heading, by_id[key], text) for key, text in each[:_MOST_LINES]]
    latest: dict[str, Line] = {}
    for line in summary.lines.pop("Tests"):
        latest.setdefault(line.text, line)
    summary.tests = list(latest.values())[:_MOST_TESTS]
    return summary


def _deeds(inspection_json: str) -> list[tuple[str, str]]:
    """What a call does that belongs in the summary, each with its heading."""
    findings = Inspection.from_json(exact_json.loads(inspection_json)).findings if inspection_json else ()
    return list(dict.fromkeys(filter(None, map(_deed, findings))))


def _deed(finding: Finding) -> tuple[str, str] | None:
    # A delete that git can undo is an edit like any other, and only its sentence says that it deletes.
    deletes = finding.text.startswith("Deletes ")
    match finding.effect:
        case Effect.RUN if "'s tests" in finding.text or _TEST_TASK.search(finding.operation):
            return "Tests", finding.operation
        case Effect.COMMIT if finding.operation == "git commit":
            return "Commits", ""
        case Effect.PUBLISH:
            return "Published", finding.text
        case Effect.DISCARD | Effect.DESTROY:
            return "Deleted", finding.text
        case Effect.OUTSIDE | Effect.SYSTEM:
            return "Deleted" if deletes else _BEYOND, finding.text
        case Effect.EDIT if deletes:
            return "Deleted", finding.text
        case Effect.EDIT if _is_a_projects_file(finding):
            return "Files", finding.target
    return None


def _is_a_projects_file(finding: Finding) -> bool:
    is_elsewhere = finding.target.startswith(("/", "~")) or looks_rebuilt(finding.target)
    return not is_elsewhere and finding.operation not in ("mkdir", finding.target)


def _line(heading: str, request: Request, text: str) -> Line:
    outcome = request.outcome
    result = "failed" if outcome and not outcome["ok"] else ""
    if heading == "Tests":
        return Line(request, command(request) or text, result or _test_result(request, text))
    if heading == "Commits":
        message = _MESSAGE.search(command(request).partition("commit")[2])
        text = next(filter(None, message.groups())).strip() if message else command(request)
    return Line(request, text or request.title, result)


def _test_result(request: Request, operation: str) -> str:
    """Of a call that did not fail. `pytest | tail` succeeds whatever the tests do."""
    if not request.outcome:
        return "no result reported"
    from_the_tests = command(request).split(operation.partition(" ")[0], 1)[-1]
    is_unsure = "did not say" in (request.outcome["detail"] or "") or "background=true" in request.preview
    return "ran; result not known" if is_unsure or _HIDES_THE_STATUS.search(from_the_tests) else "passed"
