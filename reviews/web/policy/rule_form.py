"""The form for one rule.

To add a field, declare it under the name that it has in `Rule` and place it in `policy/rule.html`.
Showing, saving and merging it with another admin's changes then follow by themselves.
"""

from typing import Any, Self

from django import forms
from django.http import QueryDict
from pydantic import ValidationError

from reviews.inspection import paths
from reviews.policy import describe
from reviews.policy.problems import problems
from reviews.triage.schema import Budget, Rule
from reviews.triage.words import LETS_THROUGH, Pattern, Risk
from reviews.web.policy import merging
from reviews.web.policy.condition_rows import ConditionRow
from reviews.web.policy.forms import NamesField, all_problems, pattern_field, sentence
from reviews.web.policy.typed import read_value
from reviews.web.untouched import EditingForm


def _values(rule: Rule) -> dict[str, Any]:
    arguments = {"limits_args": rule.only_args is not None, "only_args": rule.only_args or ()}
    return dict(rule) | arguments | {f"budget_{name}": value for name, value in rule.budget or ()}


class RuleForm(EditingForm):
    name = forms.CharField(max_length=255, help_text="Reviewers and agents see it as the reason.")
    agent = NamesField("Agents", "Names, with commas or on lines. * fits any text.")
    tool = NamesField("Tools", "Names, with commas or on lines. Case counts.")
    capability = NamesField("Capabilities", "Such as payment, send.")
    project = NamesField("Projects", "The name of the project's folder, such as shop, or its whole path.")
    owned = forms.NullBooleanField(
        label="Ownership",
        required=False,
        widget=forms.Select(
            choices=[
                ("", "Any"),
                ("True", "Agents that belong to a person"),
                ("False", "Agents with no owner"),
            ]
        ),
    )
    risk = forms.MultipleChoiceField(
        choices=[(word, word) for word in Risk],
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "choices"}),
        help_text="As the agent or the server rated it. None ticked means any.",
    )
    effect = forms.MultipleChoiceField(
        label="Effects",
        choices=[(effect.value, f"{effect}: {words}") for effect, words in describe.EFFECTS.items()],
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "choices effects"}),
        help_text="To go through, a call must have no effect but these. To wait or be blocked, one is "
        "enough. None ticked means any call, also one that the server cannot read.",
    )
    operation = NamesField(
        "Operations", "A program and its subcommands, such as gh pr create. Try it shows those of any call."
    )
    range = NamesField(
        "Ranges", "Targets that count as alike. origin/* is the working branches there, and never main."
    )
    limits_args = forms.BooleanField(label="The call has no argument but those listed", required=False)
    only_args = NamesField(
        "Its arguments", "Names, such as order.total. items.* stands for all that is in items.", empty="none"
    )
    then = pattern_field("Pattern", initial="review")
    timeout = forms.IntegerField(label="Timeout in seconds", required=False, help_text="Empty: the default.")
    group = forms.CharField(
        label="Reviewer group",
        required=False,
        widget=forms.TextInput({"list": "groups", "placeholder": "any reviewer", "autocomplete": "off"}),
        help_text="Only its members may decide.",
    )
    approvals = forms.TypedChoiceField(coerce=int, choices=[(1, "One person"), (2, "Two different people")])
    not_owner = forms.BooleanField(label="Someone other than the agent's owner must decide", required=False)
    confirm = forms.BooleanField(label="Each approver confirms with a passkey or code", required=False)
    budget_calls = forms.IntegerField(
        label="Most calls", required=False, widget=forms.NumberInput({"placeholder": "no limit"})
    )
    budget_sum = forms.CharField(
        label="Add up the argument", required=False, widget=forms.TextInput({"autocapitalize": "none"})
    )
    budget_up_to = forms.CharField(
        label="Most in total",
        required=False,
        widget=forms.TextInput({"inputmode": "decimal", "placeholder": "no limit"}),
    )
    budget_per = forms.ChoiceField(
        label="Within",
        required=False,
        initial="day",
        choices=[("hour", "any hour"), ("day", "any 24 hours"), ("session", "one session")],
    )
    message = forms.CharField(
        label="Words for the model",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="The agent gets these with the refusal. Say what it should do instead.",
    )
    enabled = forms.BooleanField(label="This rule is switched on", required=False, initial=True)

    def __init__(self, data: QueryDict | None, editing: Rule | None) -> None:
        """`editing` is the rule that the form opens with."""
        super().__init__(data, initial=_values(editing) if editing else None)
        self.editing = editing
        self.earlier = editing.when if editing else ()
        self.opened_rows = list(map(ConditionRow.showing, self.earlier))
        self.rows = ConditionRow.all_in(data) if data else self.opened_rows
        for name, field in self.fields.items():
            if isinstance(field, NamesField):
                field.saved = self.initial.get(name, ())

    def clean_project(self) -> list[str]:
        """Spelt as a workspace's root is: with no slash at its end, and `C:\\shop` as `/c:/shop`."""
        return [
            paths.normalised(name, "/", "") if paths.is_absolute(name) else name.rstrip("/\\")
            for name in self.cleaned_data["project"]
        ]

    def clean_operation(self) -> list[str]:
        return [" ".join(name.split()) for name in self.cleaned_data["operation"]]

    def clean_budget_up_to(self) -> float | None:
        text = self.cleaned_data["budget_up_to"]
        try:
            return read_value(text, "number") if text else None
        except ValueError as error:
            raise forms.ValidationError(sentence(str(error))) from None

    def clean_message(self) -> str:
        return "\n".join(self.cleaned_data["message"].splitlines())

    def read(self) -> Rule | None:
        when = [row.read(self.earlier) for row in self.rows]
        if not self.is_valid() or None in when:
            return None
        given = self.edited_data | {"when": tuple(filter(None, when))}
        budget = {name: given.pop(f"budget_{name}") for name in Budget.model_fields}
        has_limit = budget["sum"] or budget["calls"] is not None or budget["up_to"] is not None
        # The page hides these three where the pattern has no use for them.
        if not (given.pop("limits_args") and given["then"] in LETS_THROUGH):
            given["only_args"] = None
        has_budget = has_limit and given["then"] in LETS_THROUGH
        given["budget"] = budget | {"per": budget["per"] or "day"} if has_budget else None
        given["message"] = given["message"] if given["then"] == Pattern.BLOCK else ""
        try:
            return self.editing.changed(**given) if self.editing else Rule(**given)
        except ValidationError as error:
            for place, cause in problems(error):
                names = ("_".join(map(str, place[:depth])) for depth in (1, 2))  # such as budget_calls
                self.add_error(next((name for name in names if name in self.fields), None), sentence(cause))
        return None

    def problems(self) -> list[str]:
        wrong = [f"Condition {n}: {row.error}." for n, row in enumerate(self.rows, 1) if row.error]
        return all_problems(self) + wrong

    def carried_over_to(self, newer: Rule) -> Self:
        """What this admin changed, on top of the rule as others have left it."""
        theirs = type(self)(None, newer)
        data = QueryDict(mutable=True)
        for name in self.fields:
            value = self._merged(name, theirs) if name in self.changed_data else theirs[name].value()
            values = value if isinstance(value, list | tuple) else [] if value in (None, "") else [value]
            data.setlist(name, list(map(str, values)))
        merged = type(self)(data, newer)
        merged.rows = merging.conditions(self.opened_rows, theirs.rows, self.rows)
        return merged

    def _merged(self, name: str, theirs: Self) -> Any:
        field, typed = self.fields[name], self[name].data
        if not isinstance(field, NamesField | forms.MultipleChoiceField):
            return typed
        mine = field.names(typed) if isinstance(field, NamesField) else typed
        return field.prepare_value(merging.names(list(self[name].initial), list(theirs[name].initial), mine))
