"""What the policy's forms share. They only gather what was typed: the schema does the checking."""

from typing import Any

from django import forms

from reviews.models.words import Pattern
from reviews.policy.describe import MEANINGS


def pattern_field(label: str, *, always_asks: bool = False, **options: Any) -> forms.ChoiceField:
    offered = [Pattern.REVIEW.value, Pattern.BLOCK.value] if always_asks else Pattern.values
    if always_asks:
        options["error_messages"] = {"invalid_choice": "This always needs a person: choose review or block."}
    choices = [(word, f"{word}: {MEANINGS[word]}") for word in offered]
    return forms.ChoiceField(label=label, choices=choices, **options)


def sentence(cause: str) -> str:
    return f"{cause[0].upper()}{cause[1:]}." if "_" not in cause.split()[0] else f"{cause}."


def all_problems(form: forms.Form) -> list[str]:
    named = [f"{field.label}: {error}" for field in form for error in field.errors]
    return [*map(str, form.non_field_errors()), *named]
