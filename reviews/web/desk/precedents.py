"""How people decided calls like this one before, and what is unusual about it for its agent."""

from collections import Counter
from typing import Any

from reviews import access
from reviews.access import Principal
from reviews.inspection.effects import RISKS
from reviews.models import Request
from reviews.models.request_queries import RequestQuerySet
from reviews.models.requests import LARGE
from reviews.models.words import Kind, Status
from reviews.text import exact_json
from reviews.triage.traits import Traits, spelt_number, traits_of

_LOOKED_AT = 200
_FAR_ABOVE = 3  # times the highest that was approved
_MOST_NOTES = 6
_MOST_NAMED = 5


def _same_tool(who: Principal, item: Request) -> RequestQuerySet:
    same = access.requests(who).filter(agent=item.agent, tool=item.tool, kind=Kind.ACTION)
    return same.exclude(id=item.id).order_by("-id")


def before(who: Principal, item: Request) -> str:
    """How like calls were decided; empty if none was.

    Like calls are those of the same tool or, where it is inspected, of the same sort and worst effect.
    """
    decided = _same_tool(who, item).filter(decided_by__gt="")
    effect = item.effects.partition(" ")[0]
    if effect:
        decided = decided.filter(sort=item.sort)
    found = list(decided.values_list("status", "effects")[:_LOOKED_AT])
    alike = _counted([status for status, effects in found if effects.partition(" ")[0] == effect])
    if not effect:
        return f"{alike}." if alike else ""
    name = f"{item.sort}: " if item.sort and item.sort != ">" else ""
    if alike:
        return f"{name}{alike}."
    others = _counted([status for status, _ in found])
    return f"{name}{others}, but none that does this." if others and RISKS[effect] != "safe" else ""


def _counted(statuses: list[str]) -> str:
    words = {Status.DONE.value: "done by hand", Status.CHANGES_REQUESTED.value: "sent back for changes"}
    return ", ".join(
        f"{count} {words.get(status, status)}" for status, count in Counter(statuses).most_common()
    )


def unusual(who: Principal, item: Request, args: dict[str, Any]) -> list[str]:
    """What is unusual about it, beside the agent's latest calls of this tool that were let through."""
    earlier = _same_tool(who, item).filter(id__lt=item.id)
    if not earlier.exists():
        # Of a call that is read, the heading says more than the tool's name.
        return [] if item.effects else ["This is the first time that this agent uses this tool."]
    latest = earlier.values("id")[: 5 * _LOOKED_AT]
    passed = access.requests(who).filter(id__in=latest, proceed=True, erased_at=None).order_by("-id")
    passed = passed.filter(args_size__lte=LARGE)
    ran = passed.values_list("edited_args_json", "args_json")[:_LOOKED_AT]
    usual = [traits_of(exact_json.loads(edited or proposed)) for edited, proposed in ran]
    return _differences(traits_of(args), usual, item)[:_MOST_NOTES] if usual else []


def _differences(call: Traits, usual: list[Traits], item: Request) -> list[str]:
    notes = []
    for path, (least, most) in call.amounts.items():
        seen = [each.amounts[path] for each in usual if path in each.amounts]
        if not seen or path.endswith("#") or item.effects:  # a coding tool's numbers are lines and time-outs
            continue
        highest = max(high for _, high in seen)
        if most > _FAR_ABOVE * max(highest, 0) and most > 0:
            notes.append(
                f"{path} is {spelt_number(most)}; the highest approved lately was {spelt_number(highest)}."
            )
        elif least < 0 <= min(low for low, _ in seen):
            notes.append(f"{path} is negative, and has not been before.")
    if domains := call.domains.difference(*(each.domains for each in usual)):
        notes.append(f"New host or mail domain: {_listed(domains)}.")
    if names := call.arguments.difference(*(each.arguments for each in usual)):
        notes.append(f"New argument: {_listed(names)}.")
    return notes


def _listed(names: set[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(name[:80] for name in sorted(names)[:_MOST_NAMED]) + more
