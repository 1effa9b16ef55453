"""Adding and editing a rule."""

from django.contrib import messages
from django.contrib.auth.models import Group
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from reviews import access
from reviews.access import Principal
from reviews.models.people import Role
from reviews.policy import advice, budgets, store, suggested_rules, tracking
from reviews.policy.from_call import RuleFromCall
from reviews.policy.placing import place_for
from reviews.triage.conditions import OPS
from reviews.triage.words import LETS_THROUGH
from reviews.web.policy.condition_rows import TYPES, ConditionRow
from reviews.web.policy.from_card import allows_in
from reviews.web.policy.rule_form import RuleForm
from reviews.web.policy.saving import PolicyChange, conflict, is_draft, preview, starting_point, whole_number
from reviews.web.signed_in import SignedIn, principal, requires


@require_http_methods(["GET", "HEAD", "POST"])
@requires(Role.ADMIN)
def edit(request: SignedIn) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    data = posted or request.GET
    base = starting_point(data)
    index = whole_number(data, "index") if data.get("index") else None
    if index is not None and index >= len(base.policy.rules):
        raise Http404("There is no such rule.")
    card = _from_card(request, data, base) if index is None else None
    suggestion = card and suggested_rules.find(card.request, allows=card.allows)
    if card and suggestion and not card.allows:
        card.rule = card.rule.changed(message=suggestion.message)
    opened = base.policy.rules[index] if index is not None else card.rule if card else None
    form, protects = RuleForm(posted, opened), "protect" in data and opened is None
    if protects:
        form.fields["name"].initial = "protected folder"
    proposal = _proposal(base, index, form, card)
    if request.htmx and not is_draft(request):
        return preview(request, proposal, form.problems(), advice=_advice(base, form))
    if posted and proposal and (done := proposal.save(request)):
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
        proposal = _proposal(now, index, form, card)
    saved = None if index is None else form.editing
    context = {
        "form": form,
        "based_on": now.number,
        "index": index,
        "proposal": proposal,
        "problems": form.problems(),
        "conflict": overtaken if posted else None,
        "deleted": deleted,
        "card": card,
        "suggestion": suggestion,
        "advice": _advice(now, form),
        "used": budgets.used_so_far(saved.name, saved.budget) if saved and saved.budget else None,
        "draft": is_draft(request),
        "blank_row": ConditionRow(),
        "ops": OPS,
        "types": TYPES,
        "groups": Group.objects.order_by("name"),
    }
    status = 200 if not posted else 409 if overtaken else 200 if proposal else 422
    return render(request, "policy/protect.html" if protects else "policy/rule.html", context, status=status)


def _from_card(request: SignedIn, data: QueryDict, base: store.InForce) -> RuleFromCall | None:
    if "request" not in data:
        return None
    item = access.get_request(principal(request), str(data["request"]))
    return RuleFromCall(item, base.policy, allows_in(data), data.get("width", ""))


def _advice(base: store.InForce, form: RuleForm) -> list[advice.Advice]:
    rule = form.read() if form.is_bound else form.editing
    return list(advice.about(rule, base.policy.inspection)) if rule else []


def _proposal(
    base: store.InForce, index: int | None, form: RuleForm, card: RuleFromCall | None
) -> PolicyChange | None:
    rule = form.read() if form.is_bound else card.rule if card else None
    if rule is None:
        return None
    rules = list(base.policy.rules)
    if index is None:
        place = card.place(rule, base.policy) if card else place_for(rule, base.policy)
        rules.insert(place, rule)
    else:
        rules[index] = rule
    note = f'{"Added" if index is None else "Changed"} the rule "{rule.name}"'
    policy = base.policy.changed(rules=rules)
    if card is None:
        return PolicyChange(base, policy, note)

    def accept_suggestion(by: Principal) -> None:
        if (rule.then in LETS_THROUGH) == card.allows:
            suggested_rules.accept(card.request, allows=card.allows, rule=rule.name, by=by)

    note += f" in place {place + 1}"
    return PolicyChange(base, policy, note, card.warnings(rule, base.policy, policy), accept_suggestion)
