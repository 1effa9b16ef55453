from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from learning.insights.causes import Asking, asking_by_agent, typical_request
from learning.insights.figures import MOST_ROWS, Figures, Saving
from learning.insights.period import PERIODS, Period
from learning.insights.unknowns import to_teach_next
from learning.models import State, Suggestion, Type
from reviews import access
from reviews.access import Principal
from reviews.models import Agent
from reviews.models.people import Role
from reviews.policy import store
from reviews.policy.learned import find
from reviews.triage.schema import Learned, Policy
from reviews.triage.treatments import LEFT_TO_AGENT
from reviews.web.signed_in import SignedIn, principal, requires

_USUAL_DAYS = 30


def _choice(request: SignedIn, who: Principal) -> tuple[int, Agent | None]:
    """The period's days, and the agent if one was chosen."""
    days = next((days for days in PERIODS if str(days) == request.GET.get("days")), _USUAL_DAYS)
    return days, next((each for each in access.agents(who) if each.name == request.GET.get("agent")), None)


@require_safe
def insights(request: SignedIn) -> HttpResponse:
    who = principal(request)
    days, agent = _choice(request, who)
    period = Period(who, days, agent)
    figures, policy = Figures(period), store.current().policy
    requests = access.requests(who).narrowed_to(agent) if agent else access.requests(who)
    context = {
        "figures": figures,
        "to_teach": to_teach_next(requests, period.since),
        "savings": [(_name(saving, policy), saving) for saving in figures.savings],
        "asking": _with_suggestions(asking_by_agent(period, MOST_ROWS), who, policy),
        "most_saved": max((saving.saved for saving in figures.savings), default=0),
        "most_rows": MOST_ROWS,
        "periods": PERIODS,
        "days": days,
        "period": PERIODS[days],
        "agents": access.agent_names(who),
        "agent": agent.name if agent else "",
    }
    return render(request, "learning/insights.html", context)


@require_safe
@requires(Role.REVIEWER)
def rule_for_cause(request: SignedIn) -> HttpResponse:
    """Leads to a rule for the agent's biggest cause. Finding a typical call is too slow for every row."""
    who = principal(request)
    days, agent = _choice(request, who)  # None also for another team's agent that a rule sends to their group
    period = Period(who, days, agent)
    for row in asking_by_agent(period, MOST_ROWS):
        if row.agent == request.GET.get("agent") and row.cause and row.has_example:
            of_agent = access.requests(who).filter(agent__name=row.agent)
            if example := typical_request(of_agent, row.cause, period.since):
                return redirect(f"{reverse('request-rule', args=[example])}?always=allow")
    messages.error(request, "None of those calls is left to make a rule from.")
    return redirect(f"{reverse('insights')}?days={days}")


def _with_suggestions(
    rows: list[Asking], who: Principal, policy: Policy
) -> list[tuple[Asking, Suggestion | None]]:
    """Each with the open suggestion that would spare its cause. Only admins can open one."""
    waiting = Suggestion.objects.under(policy).having(State.OPEN).filter(type=Type.POLICY, level="")
    offers = sorted(waiting, key=lambda each: -each.saves) if who.has_role(Role.ADMIN) else []

    def spares(change: Learned, row: Asking) -> bool:
        return bool(
            row.cause
            and row.cause.basis.startswith("threshold:")
            and change.lets_through
            and (change.agent, change.tool) == (row.agent, row.cause.tool)
            and (not change.does or row.cause.sort in change.does.sorts)
        )

    return [(row, next((each for each in offers if spares(each.change, row)), None)) for row in rows]


def _name(saving: Saving, policy: Policy) -> str:
    change = find(policy, saving.learned)
    return _decider(saving, policy) + (" (suspended)" if change and change.suspended else "")


def _decider(saving: Saving, policy: Policy) -> str:
    decider, _, which = saving.basis.partition(":")
    if decider == "grant":
        return "Grants for the rest of a run"
    if decider == LEFT_TO_AGENT:
        return "The own checks of coding agents"
    if decider == "rule":
        return f"Rule “{which}”"
    if decider == "threshold":
        return f"{'Learned threshold' if saving.learned else 'Threshold'} for {which} risk"
    if decider == "learned":
        change = find(policy, which)
        return (
            f"Learned rule for {change.tool} by {change.agent}" if change else "A learned rule, since removed"
        )
    return f"The {which} floor"
