"""The changes that take one click, such as moving a rule or restoring a version."""

from django.core.exceptions import BadRequest
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from reviews.models import Agent
from reviews.models.people import Role
from reviews.policy import (
    cautions,
    coding_agents,
    learned,
    store,
    suspensions,
    tracking,
)
from reviews.triage.schema import Policy
from reviews.web.policy.saving import PolicyChange, conflict, starting_point, version_or_404, whole_number
from reviews.web.signed_in import SignedIn, requires

_ON_A_RULE = ("up", "down", "on", "off", "delete")
_MOST_NAMED = 5


@require_POST
@requires(Role.ADMIN)
def change(request: SignedIn) -> HttpResponse:
    base = starting_point(request.POST)
    action, target = request.POST.get("action", ""), request.POST.get("target", "")
    proposal = _proposal(base, request.POST)
    if proposal and (saved := proposal.save(request, warn_first=False)):
        return saved
    now = store.current()
    if overtaken := conflict(base, now):
        asked = request.POST.copy()
        if action in _ON_A_RULE:
            place = tracking.place_now(int(target), base, now)
            asked["target"] = target = "" if place is None else str(place)
        proposal = None if action in _ON_A_RULE and not target else _proposal(now, asked)
    context = {"proposal": proposal, "conflict": overtaken, "action": action, "target": target}
    return render(request, "policy/confirm.html", context, status=409 if overtaken else 200)


def restoring(number: int, base: store.InForce) -> PolicyChange:
    """The change that goes back to a version.

    That undoes every change since, so it names what it takes away.
    """
    policy = suspensions.keeping_suspensions(version_or_404(number).policy, base.policy)
    policy = coding_agents.keeping_coding_agents(policy, base.policy)
    note = f"Restored version {number}" if number else "Restored the defaults"
    names = {rule.name for rule in policy.rules}
    if gone := [f'"{rule.name}"' for rule in base.policy.rules if rule.name not in names]:
        more = f" and {len(gone) - _MOST_NAMED} more" if len(gone) > _MOST_NAMED else ""
        note += f", which removed the rule{pluralize(gone)} {', '.join(gone[:_MOST_NAMED])}{more}"
    return PolicyChange(base, policy, note, cautions.safeguards_lost(base.policy, policy))


def _proposal(base: store.InForce, data: QueryDict) -> PolicyChange | None:
    """None if what it would change is gone."""
    action, policy = data.get("action", ""), base.policy
    if action in ("coding", "ordinary"):
        name, coding = data.get("target", ""), action == "coding"
        if "\0" in name or not Agent.objects.filter(name=name).exists():
            return None
        chosen = coding_agents.with_choice(policy, name, coding=coding)
        return PolicyChange(base, chosen, coding_agents.note(name, coding=coding))
    if action == "restore":
        return restoring(whole_number(data, "target"), base)
    if action == "forget":
        if (gone := learned.find(policy, data.get("target", ""))) is None:
            return None
        note = f"Removed what was learned for {gone.subject}"
        return PolicyChange(base, learned.without_change(policy, gone.id), note)
    return PolicyChange(base, *_with_rule_changed(policy, action, whole_number(data, "target")))


def _with_rule_changed(policy: Policy, action: str, index: int) -> tuple[Policy, str]:
    rules = list(policy.rules)
    if index >= len(rules):
        raise BadRequest("There is no such rule.")
    rule = rules.pop(index)
    if action in ("up", "down"):
        rules.insert(max(0, index - 1) if action == "up" else index + 1, rule)
        note = f'Moved the rule "{rule.name}" {action}'
    elif action in ("on", "off"):
        rules.insert(index, rule.changed(enabled=action == "on"))
        note = f'Switched the rule "{rule.name}" {action}'
    elif action == "delete":
        note = f'Deleted the rule "{rule.name}"'
    else:
        raise BadRequest("There is no such change.")
    return policy.changed(rules=rules), note
