"""What the server found in a call, as the card lists it."""

from dataclasses import dataclass
from typing import Any

from reviews.inspection import Finding, Inspection
from reviews.inspection.effects import RISKS, Span

_MOST_GRAVE, _MOST_MILD = 20, 4
_SEEN_AT_A_GLANCE = 120  # in a longer command, the responsible words are also quoted beside their effect
_LONGEST_QUOTE = 240


@dataclass(frozen=True)
class Line:
    text: str
    risk: str  # empty for a mild one
    quote: str = ""


def lines(inspection: Inspection, shown_args: dict[str, Any]) -> list[Line]:
    command = shown_args.get(inspection.argument)
    is_long = isinstance(command, str) and (len(command) > _SEEN_AT_A_GLANCE or "\n" in command)
    by_text = {finding.text: finding for finding in reversed(inspection.findings)}
    findings = [each for each in inspection.findings if by_text[each.text] is each]
    grave = [each for each in findings if each.is_grave]
    mild = [each for each in findings if not each.is_grave]
    listed = [
        Line(
            _sentence(each),
            RISKS[each.effect],
            _quote(str(command), each.span) if is_long and each.span else "",
        )
        for each in grave[:_MOST_GRAVE]
    ]
    listed += [Line(_sentence(each), "") for each in mild[:_MOST_MILD]]
    if left := len(findings) - len(listed):
        listed.append(
            Line(f"and {left:,} more", RISKS[grave[_MOST_GRAVE].effect] if len(grave) > _MOST_GRAVE else "")
        )
    return listed


def marks(inspection: Inspection) -> list[Span]:
    """The stretches of the command that are responsible for its grave effects."""
    return [each.span for each in inspection.findings if each.span and each.is_grave][:_MOST_GRAVE]


def _sentence(finding: Finding) -> str:
    return f"{finding.text}, {finding.scope}" if finding.scope else finding.text


def _quote(command: str, span: Span) -> str:
    words = command[slice(*span)]
    return words if len(words) <= _LONGEST_QUOTE else f"{words[:_LONGEST_QUOTE]}…"
