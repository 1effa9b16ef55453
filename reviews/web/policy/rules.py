"""Adding and editing a rule."""

from django.contrib import messages
from django.contrib.auth.models import Group
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from reviews.models.people import Role
from reviews.policy import advice, budgets, coding_agents, store, tracking
from reviews.policy.conditions import OPS
from reviews.web.policy.rule_form import RuleForm
from reviews.web.policy.saving import Proposal, conflict, is_draft, preview, starting_point, whole_number
from reviews.web.policy.typed import TYPES, ConditionRow
from reviews.web.signed_in import SignedIn, requires


@require_http_methods(["GET", "HEAD", "POST"])
@requires(Role.ADMIN)
def edit(request: SignedIn) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    data = posted or request.GET
    base = starting_point(data)
    index = whole_number(data, "index") if data.get("index") else None
    if index is not None and index >= len(base.policy.rules):
        raise Http404("There is no such rule.")
    form = RuleForm(posted, None if index is None else base.policy.rules[index])
    proposal = _proposal(base, index, form)
    if request.htmx and not is_draft(request):
        return preview(request, proposal, form.problems(), advice=_advice(base, form))
    if proposal and (done := proposal.save(request)):
        return done

    now = store.current()
    overtaken, deleted = conflict(base, now), False
    if overtaken and index is not None:
        index = tracking.place_now(index, base, now)
        deleted = index is None
        if index is not None:
            newer = now.policy.rules[index]
            form = form.carried_over_to(newer) if posted else RuleForm(None, newer)
        elif not posted:
            messages.error(request, "That rule has been deleted. Versions shows by whom.")
            return redirect("/policy")
    if overtaken:
        proposal = _proposal(now, index, form)
    saved = None if index is None else form.editing
    context = {
        "form": form,
        "based_on": now.number,
        "index": index,
        "proposal": proposal,
        "problems": form.problems(),
        "conflict": overtaken if posted else None,
        "deleted": deleted,
        "advice": _advice(now, form),
        "used": budgets.used_so_far(saved.name, saved.budget) if saved and saved.budget else None,
        "draft": is_draft(request),
        "blank_row": ConditionRow(),
        "ops": OPS,
        "types": TYPES,
        "groups": Group.objects.order_by("name"),
    }
    status = 200 if not posted else 409 if overtaken else 200 if proposal else 422
    return render(request, "policy/rule.html", context, status=status)


def _advice(base: store.InForce, form: RuleForm) -> list[advice.Advice]:
    rule = form.read() if form.is_bound else form.editing
    return list(advice.about(rule, base.policy.inspection)) if rule else []


def _proposal(base: store.InForce, index: int | None, form: RuleForm) -> Proposal | None:
    rule = form.read() if form.is_bound else None
    if rule is None:
        return None
    rules = list(base.policy.rules)
    if index is None:
        rules.insert(coding_agents.place_for_new_rule(base.policy), rule)
    else:
        rules[index] = rule
    note = f'{"Added" if index is None else "Changed"} the rule "{rule.name}"'
    return Proposal(base, base.policy.changed(rules=rules), note)
