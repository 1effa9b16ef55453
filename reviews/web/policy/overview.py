"""The policy at a glance, holds, and the changes that take one click."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from reviews.models import Agent, Hold
from reviews.models.people import Role
from reviews.policy import describe, groups, holds, learned, starter, store
from reviews.policy.schema import Policy
from reviews.web.policy.saving import Proposal, conflict, starting_point, version_or_404, whole_number
from reviews.web.signed_in import SignedIn, principal, requires


@require_safe
@requires(Role.ADMIN)
def show(request: SignedIn) -> HttpResponse:
    number, policy = store.current()
    placed = list(Hold.objects.select_related("agent").order_by("placed_at"))
    context = {
        "based_on": number,
        "policy": policy,
        "rules": [(rule, describe.demands(rule), describe.extras(rule)) for rule in policy.rules],
        "thresholds": [(risk, then, describe.MEANINGS[then]) for risk, then in policy.thresholds.items()],
        "timeout": describe.duration(policy.timeout),
        "warnings": groups.shortages(policy),
        "offers_starter": bool(starter.missing_from(policy)),
        "holds": placed,
        "all_held": any(each.agent is None for each in placed),
        "free_agents": Agent.objects.filter(hold=None).order_by("name"),
    }
    return render(request, "policy/overview.html", context)


@require_POST
@requires(Role.ADMIN)
def hold(request: SignedIn) -> HttpResponse:
    name, action = request.POST.get("agent", ""), request.POST.get("action")
    if action not in ("place", "lift") or "\0" in name:
        raise BadRequest("Send an agent's name, or none for all, and the action place or lift.")
    agent = Agent.objects.filter(name=name).first()
    if name and agent is None:
        messages.error(request, f'There is no agent named "{name[:255]}", so nothing changed.')
    elif action == "place":
        holds.place(agent, by=principal(request))
        messages.success(request, f"Everything from {name or 'any agent'} now waits for a person.")
    else:
        holds.lift(agent, by=principal(request))
        messages.success(request, f"The hold on {name or 'all agents'} is lifted.")
    return redirect("/policy")


@require_POST
@requires(Role.ADMIN)
def change(request: SignedIn) -> HttpResponse:
    base = starting_point(request.POST)
    proposal = Proposal(base, *_changed(base.policy, request.POST))
    if saved := proposal.save(request):
        return saved
    overtaken = conflict(base, store.current())
    asked = {name: request.POST.get(name, "") for name in ("action", "target")}
    context = {"proposal": proposal, "conflict": overtaken, **asked}
    return render(request, "policy/confirm.html", context, status=409 if overtaken else 200)


def restored(number: int, in_force: Policy) -> tuple[Policy, str]:
    policy = learned.keeping_suspensions(version_or_404(number).policy, in_force)
    return policy, f"Restored version {number}" if number else "Restored the defaults"


def _changed(policy: Policy, data: QueryDict) -> tuple[Policy, str]:
    action = data.get("action", "")
    if action == "starter":
        return starter.with_starter_rules(policy), "Added the starter rules"
    if action == "restore":
        return restored(whole_number(data, "target"), policy)
    if action == "forget" and (gone := learned.find(policy, data.get("target", ""))):
        return learned.without_change(policy, gone.id), f"Removed what was learned for {gone.subject}"
    return _with_rule_changed(policy, action, whole_number(data, "target"))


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
