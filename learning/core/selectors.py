"""A better selector for an element that agents keep handing to people."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from learning.core.proposals import subject

LEAST_HANDOFFS = 2


@dataclass(frozen=True)
class Repair:
    """One handoff in which a person named the selector that worked, or clicked its element."""

    request: str
    agent: str
    site: str
    name: str
    failed: str
    worked: str
    at: datetime
    clicked: bool = False  # the person only clicked, so the selector is the agent's word

    @property
    def subject(self) -> str:
        return subject(self.site, self.name, self.worked)


def working_selector(name: str, failed: str, steps: Sequence[Mapping[str, Any]]) -> str | None:
    """The selector on the step labelled as the element; else the only one, or the only one clicked."""
    steps = [step for step in steps if step.get("selector")]
    labelled = [step for step in steps if (step.get("label") or "").casefold() == name.casefold()]
    clicks = [step for step in steps if step.get("type") == "click"]
    for candidates in (labelled, steps, clicks):
        selectors = {str(step["selector"]).strip() for step in candidates}
        if failed in selectors:
            return None  # the agent's own selector works
        if len(selectors) == 1:
            return selectors.pop() or None
    return None


def clicked_selector(failed: str, reply: Mapping[str, Any], outcome: Mapping[str, Any]) -> str | None:
    """The selector that the agent found under a click, if a person did give it one to carry out."""
    clicks = [step for step in reply.get("steps", ()) if step["type"] == "click" and "x" in step]
    found = (outcome.get("selector") or "").strip()
    return found if found and found != failed and clicks and reply.get("replay") else None


def agreed_repairs(repairs: Iterable[Repair], settled: Mapping[str, datetime]) -> list[list[Repair]]:
    """For each element, the handoffs that agree on its latest selector, oldest first.

    `settled` tells when each subject was last accepted or turned down; only later handoffs count.
    """
    by_subject = defaultdict(list)
    for repair in sorted(repairs, key=lambda repair: repair.at):
        by_subject[repair.subject].append(repair)
    agreed = [same for same in by_subject.values() if len(same) >= LEAST_HANDOFFS]
    latest = {(same[0].site, same[0].name): same for same in sorted(agreed, key=lambda same: same[-1].at)}
    unsettled = [
        [each for each in same if each.subject not in settled or each.at > settled[each.subject]]
        for same in latest.values()
    ]
    return [same for same in unsettled if len(same) >= LEAST_HANDOFFS]
