"""The form for one rule.

To add a field, declare it under the name that it has in `Rule` and place it in `policy/rule.html`.
Showing, saving and merging it with another admin's changes then follow by themselves.
"""

from typing import Any, Self

from django import forms
from django.http import QueryDict
from pydantic import ValidationError

from reviews.models.words import Risk
from reviews.policy.problems import problems
from reviews.policy.schema import Rule
from reviews.web.policy import merging
from reviews.web.policy.forms import all_problems, pattern_field, sentence
from reviews.web.policy.typed import ConditionRow, lines_of, names_in


class NamesField(forms.CharField):
    """Names on lines of their own, or with commas between them."""

    def __init__(self, label: str, help_text: str) -> None:
        widget = forms.Textarea({"rows": 2, "class": "mono", "placeholder": "any", "spellcheck": "false"})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)
        self.saved: tuple[str, ...] = ()  # these stay whole: a file may have a comma in a name

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, tuple | list) else value

    def names(self, text: str | None) -> list[str]:
        found = ([line] if line in self.saved else names_in(line) for line in lines_of(text or ""))
        return list(dict.fromkeys(name for line in found for name in line))

    def clean(self, value: Any) -> list[str]:
        text = super().clean(value)
        if text and not self.names(text):
            raise forms.ValidationError("Give a name, or leave this empty to mean any.")
        return self.names(text)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.names(data) != list(initial or ())


class RuleForm(forms.Form):
    name = forms.CharField(max_length=255, help_text="Reviewers and agents see it as the reason.")
    agent = NamesField("Agents", "Names, with commas or on lines. * fits any text.")
    tool = NamesField("Tools", "Names, with commas or on lines. Case counts.")
    capability = NamesField("Capabilities", "Such as payment, send.")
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
    approvals = forms.TypedChoiceField(coerce=int, choices=[(1, "One person"), (2, "Two different people")])
    confirm = forms.BooleanField(label="Each approver confirms with a passkey or code", required=False)
    enabled = forms.BooleanField(label="This rule is switched on", required=False, initial=True)

    def __init__(self, data: QueryDict | None, editing: Rule | None) -> None:
        """`editing` is the rule that the form opens with."""
        super().__init__(data, initial=dict(editing) if editing else None)
        self.editing = editing
        self.earlier = editing.when if editing else ()
        self.opened_rows = list(map(ConditionRow.showing, self.earlier))
        self.rows = ConditionRow.all_in(data) if data else self.opened_rows
        for name, field in self.fields.items():
            if isinstance(field, NamesField):
                field.saved = self.initial.get(name, ())

    def read(self) -> Rule | None:
        when = [row.read(self.earlier) for row in self.rows]
        if not self.is_valid() or None in when:
            return None
        given = self.cleaned_data | {"when": tuple(filter(None, when))}
        try:
            return self.editing.changed(**given) if self.editing else Rule(**given)
        except ValidationError as error:
            for place, cause in problems(error):
                self.add_error(str(place[0]) if place and place[0] in self.fields else None, sentence(cause))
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
