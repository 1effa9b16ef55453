"""The policy at a glance, with its holds."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from reviews.access import Principal
from reviews.live.needs_you import Audience, held_agents
from reviews.models import Agent, Hold
from reviews.models.people import Role
from reviews.policy import (
    budgets,
    cautions,
    describe,
    groups,
    holds,
    store,
)
from reviews.triage.schema import Rule
from reviews.web.signed_in import SignedIn, principal, requires


@require_safe
@requires(Role.ADMIN)
def show(request: SignedIn) -> HttpResponse:
    number, policy = store.current()
    placed = list(Hold.objects.select_related("agent").order_by("placed_at"))
    context = {
        "based_on": number,
        "policy": policy,
        "rules": [
            (rule, describe.demands(rule), describe.extras(rule), _used(rule)) for rule in policy.rules
        ],
        "thresholds": [(risk, then, describe.MEANINGS[then]) for risk, then in policy.thresholds.items()],
        "timeout": describe.duration(policy.timeout),
        "warnings": groups.shortages(policy),
        "cautions": cautions.about_rules(policy),
        "holds": placed,
        "all_held": any(each.agent is None for each in placed),
        "free_agents": Agent.objects.filter(hold=None).order_by("name"),
    }
    return render(request, "policy/overview.html", context)


def _used(rule: Rule) -> list[budgets.Used]:
    return budgets.used_so_far(rule.name, rule.budget) if rule.budget else []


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
        messages.success(request, _after_lifting(name, principal(request)))
    return redirect("/policy")


def _after_lifting(name: str, who: Principal) -> str:
    held = held_agents(Audience(who))
    if name and None in held:
        return f"{name} has no hold of its own now, but it stays on hold with all agents."
    still = f" Still on hold: {', '.join(filter(None, held))}." if held and not name else ""
    return f"The hold on {name or 'all agents'} is lifted.{still}"
