"""What a person can ask of the search."""

from typing import Any, cast

from django import forms
from django.contrib.auth.models import User

from audit.forms import Day
from reviews import access
from reviews.access import Principal
from reviews.models import Agent
from reviews.models.words import Status
from reviews.search.finding import END, Query
from reviews.search.terms import FAILED, RAN
from reviews.search.words import normalised, words_wanted

MOST_WORDS = 40
NAMES_OFFERED = 3


class SearchForm(forms.Form):
    q = forms.CharField(
        label="Words or ids",
        required=False,
        max_length=500,
        widget=forms.SearchInput({"placeholder": "An order number, a name, a word from a comment"}),
    )
    agent = forms.ModelChoiceField(
        Agent.objects.none(),
        to_field_name="name",
        required=False,
        empty_label="Any",
        error_messages={"invalid_choice": "There is no agent of this name."},
    )
    tool = forms.CharField(required=False, max_length=255)
    person = forms.CharField(
        label="Decided by",
        required=False,
        max_length=150,
        widget=forms.TextInput({"list": "people", "autocomplete": "off", "autocapitalize": "none"}),
    )
    outcome = forms.ChoiceField(
        required=False, choices=[("", "Any"), *Status.choices, (RAN, "It ran"), (FAILED, "It failed")]
    )
    since = Day(required=False, label="From")
    until = Day(required=False, label="To")
    before = forms.IntegerField(required=False, min_value=1, max_value=END, widget=forms.HiddenInput)

    def __init__(self, who: Principal, data: Any) -> None:
        super().__init__(data)
        agent = cast("forms.ModelChoiceField[Agent]", self.fields["agent"])
        agent.queryset = access.agents(who).order_by("name")
        agent.label_from_instance = lambda obj: obj.name  # type: ignore[method-assign]
        self.fields["q"].widget.attrs["autofocus"] = not data
        self.people = list(User.objects.order_by("username").values_list("username", flat=True))

    def clean_q(self) -> list[tuple[str, ...]]:
        words = words_wanted(self.cleaned_data["q"])
        if self.cleaned_data["q"] and not words:
            raise forms.ValidationError("Enter a word or a number. Signs alone cannot be searched for.")
        if len(words) > MOST_WORDS:
            raise forms.ValidationError(f"Search for at most {MOST_WORDS} words at a time.")
        return words

    def clean_person(self) -> str:
        """A provider's user names are long, so a part of one does if only one person has it."""
        typed = normalised(self.cleaned_data["person"])
        if not typed or typed in map(normalised, self.people):
            return typed
        fitting = [name for name in self.people if all(part in normalised(name) for part in typed.split())]
        if not fitting:
            raise forms.ValidationError("There is nobody of this name.")
        if len(fitting) > 1:
            more = f" or {len(fitting) - NAMES_OFFERED} more" if len(fitting) > NAMES_OFFERED else ""
            raise forms.ValidationError(f"Which one: {', '.join(fitting[:NAMES_OFFERED])}{more}?")
        return fitting[0]

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", "The last day is before the first.")

    def query(self) -> Query:
        filters = {name: value for name, value in self.cleaned_data.items() if name not in ("q", "before")}
        return Query(self.cleaned_data["q"], **filters)
