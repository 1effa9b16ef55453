"""The learner's proposals and repairs as suggestions, not yet saved."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

from learning.core.proposals import Proposal, subject_of
from learning.core.selectors import Repair
from learning.models import Suggestion, Type, scope_json
from reviews.text.marks import one_line

_MOST_EXAMPLES = 5
_MOST_NAMED = 12


class Draft(NamedTuple):
    suggestion: Suggestion
    agents: set[str]
    applies_itself: bool


def of_proposal(
    proposal: Proposal, *, saves: int, reaches: Mapping[str, Sequence[str]], applies_itself: bool
) -> Draft:
    """The suggestion for a change of policy.

    `reaches` has, by agent, the tools that a change of level would touch.
    """
    warning = f"{proposal.warning} {_reach_in_words(reaches)}".strip()
    change, tally, newest_first = proposal.change, proposal.tally, proposal.evidence[::-1]
    evidence = {
        **asdict(tally),
        "days": int(tally.days * 10) / 10,
        "saves": saves,
        "samples": tally.samples,
        "approved": tally.approved,
        "approval_rate": round(tally.rate, 4),
        "lower_bound": round(tally.lower_bound, 4),
        "requests": [each.request for each in newest_first if not each.failed][:_MOST_EXAMPLES],
        "objections": [each.request for each in newest_first if each.failed][:_MOST_EXAMPLES],
    }
    suggestion = Suggestion(
        type=Type.POLICY,
        subject=subject_of(change),
        level=change.level,
        was=change.was,
        then=change.then,
        scope_json=scope_json(change),
        # The API's `reason` is all that a script may show, so it carries the warning too.
        reason=f"{proposal.reason} {warning}".strip(),
        warning=warning,
        evidence_json=json.dumps(evidence),
    )
    return Draft(suggestion, {change.agent} - {""}, applies_itself)


def _reach_in_words(reaches: Mapping[str, Sequence[str]]) -> str:
    def some(names: Sequence[str], separator: str) -> str:
        more = [f"and {len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
        return separator.join([*names[:_MOST_NAMED], *more])

    named = [
        f"{agent} ({some([one_line(tool, 60) for tool in tools], ', ')})" for agent, tools in reaches.items()
    ]
    return f"Going by the last 30 days, it would reach {some(named, '; ')}." if named else ""


def of_repairs(agreed: Sequence[Repair], *, applies_itself: bool) -> Draft:
    last = agreed[-1]
    requests = [repair.request for repair in reversed(agreed)][:_MOST_EXAMPLES]
    did = "named the same working selector for this element"
    if any(repair.clicked for repair in agreed):
        did = "showed the same element. The agent worked out this selector from their clicks"
    suggestion = Suggestion(
        type=Type.UI_REF_UPDATE,
        subject=last.subject,
        site=last.site,
        was=agreed[0].failed,
        then=last.worked,
        scope_json=json.dumps({"name": last.name}),
        reason=f"In {len(agreed)} handoffs people {did}.",
        evidence_json=json.dumps({"samples": len(agreed), "requests": requests}),
    )
    return Draft(suggestion, {repair.agent for repair in agreed}, applies_itself)
