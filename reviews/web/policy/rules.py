"""Adding and editing a rule."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_http_methods
from pydantic import ValidationError

from reviews.models.people import Role
from reviews.models.words import Risk
from reviews.policy import store
from reviews.policy.conditions import OPS
from reviews.policy.problems import problems
from reviews.policy.schema import Policy, Rule
from reviews.web.policy.forms import all_problems, pattern_field, sentence
from reviews.web.policy.saving import Proposal, conflict, preview, starting_point, whole_number
from reviews.web.policy.typed import TYPES, ConditionRow, lines_of
from reviews.web.signed_in import SignedIn, requires


class LinesField(forms.CharField):
    def __init__(self, label: str, help_text: str) -> None:
        widget = forms.Textarea({"rows": 2, "class": "mono", "placeholder": "any", "spellcheck": "false"})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, tuple) else value

    def clean(self, value: Any) -> list[str]:
        return lines_of(super().clean(value))


class RuleForm(forms.Form):
    name = forms.CharField(max_length=255, help_text="Reviewers and agents see it as the reason.")
    agent = LinesField("Agents", "One per line. * fits any text.")
    tool = LinesField("Tools", "One per line. Case counts.")
    capability = LinesField("Capabilities", "One per line: payment, send…")
    risk = forms.MultipleChoiceField(
        choices=[(word, word) for word in Risk.values],
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "choices"}),
        help_text="As the agent rated it. None ticked means any.",
    )
    then = pattern_field("Pattern", initial="review")
    timeout = forms.IntegerField(label="Timeout in seconds", required=False, help_text="Empty: the default.")
    group = forms.CharField(
        label="Reviewer group",
        required=False,
        widget=forms.TextInput({"list": "groups", "placeholder": "any reviewer", "autocomplete": "off"}),
        help_text="Only its members may decide.",
    )
    approvals = forms.ChoiceField(choices=[(1, "One person"), (2, "Two different people")])
    enabled = forms.BooleanField(label="This rule is switched on", required=False, initial=True)

    def __init__(self, data: QueryDict | None, editing: Rule | None) -> None:
        super().__init__(data, initial=dict(editing) if editing else None)
        self.earlier = editing.when if editing else ()
        self.rows = ConditionRow.all_in(data) if data else list(map(ConditionRow.showing, self.earlier))

    def read(self) -> Rule | None:
        when = [row.read(self.earlier) for row in self.rows]
        if not self.is_valid() or None in when:
            return None
        try:
            return Rule(**self.cleaned_data, when=tuple(filter(None, when)))
        except ValidationError as error:
            for place, cause in problems(error):
                self.add_error(str(place[0]) if place else None, sentence(cause))
        return None

    def problems(self) -> list[str]:
        wrong = [f"Condition {n}: {row.error}." for n, row in enumerate(self.rows, 1) if row.error]
        return all_problems(self) + wrong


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
    rule = form.read() if posted else None
    proposal = _proposal(base, index, rule) if rule else None
    if request.htmx:
        return preview(request, proposal, form.problems())
    if proposal and (saved := proposal.save(request)):
        return saved
    now = store.current()
    overtaken = conflict(base, now) if posted else None
    if overtaken:
        index = None if index is None else _find_again(base.policy.rules[index], now.policy)
        base, proposal = now, _proposal(now, index, rule) if rule else None
    context = {
        "form": form,
        "based_on": base.number,
        "index": index,
        "proposal": proposal,
        "problems": form.problems(),
        "conflict": overtaken,
        "blank_row": ConditionRow(),
        "ops": OPS,
        "types": TYPES,
        "groups": Group.objects.order_by("name"),
    }
    status = 409 if overtaken else 422 if posted and not rule else 200
    return render(request, "policy/rule.html", context, status=status)


def _proposal(base: store.InForce, index: int | None, rule: Rule) -> Proposal:
    rules = list(base.policy.rules)
    if index is None:
        rules.append(rule)
    else:
        rules[index] = rule
    note = f'{"Added" if index is None else "Changed"} the rule "{rule.name}"'
    return Proposal(base, base.policy.changed(rules=rules), note)


def _find_again(rule: Rule, policy: Policy) -> int | None:
    """Where the rule stands after someone else's changes. If it is gone, saving adds it anew."""
    if rule in policy.rules:
        return policy.rules.index(rule)
    namesakes = [index for index, other in enumerate(policy.rules) if other.name == rule.name]
    return namesakes[0] if len(namesakes) == 1 else None
