from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from learning.insights.figures import MOST_ROWS, PERIODS, Figures, Saving
from reviews import access
from reviews.policy import store
from reviews.policy.learned import find
from reviews.policy.schema import Policy
from reviews.web.signed_in import SignedIn, principal

_USUAL_DAYS = 30


@require_safe
def insights(request: SignedIn) -> HttpResponse:
    days = next((days for days in PERIODS if str(days) == request.GET.get("days")), _USUAL_DAYS)
    who = principal(request)
    agents = access.agent_names(who)
    agent = asked if (asked := request.GET.get("agent", "")) in agents else ""
    figures, policy = Figures(who, days, agent), store.current().policy
    context = {
        "figures": figures,
        "savings": [(_name(saving, policy), saving) for saving in figures.savings],
        "most_saved": max((saving.saved for saving in figures.savings), default=0),
        "most_rows": MOST_ROWS,
        "periods": PERIODS,
        "days": days,
        "period": PERIODS[days],
        "agents": agents,
        "agent": agent,
    }
    return render(request, "learning/insights.html", context)


def _name(saving: Saving, policy: Policy) -> str:
    change = find(policy, saving.learned)
    return _decider(saving, policy) + (" (suspended)" if change and change.suspended else "")


def _decider(saving: Saving, policy: Policy) -> str:
    decider, _, which = saving.basis.partition(":")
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
