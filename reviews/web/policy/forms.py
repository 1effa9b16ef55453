"""What the policy's forms share. They only gather what was typed: the schema does the checking."""

from typing import Any

from django import forms

from reviews.models.words import Pattern
from reviews.policy.describe import MEANINGS
from reviews.policy.problems import in_form_words


def pattern_field(label: str, *, always_asks: bool = False, **options: Any) -> forms.ChoiceField:
    offered = [Pattern.REVIEW.value, Pattern.BLOCK.value] if always_asks else Pattern.values
    if always_asks:
        options["error_messages"] = {"invalid_choice": "This always needs a person: choose review or block."}
    choices = [(word, f"{word}: {MEANINGS[word]}") for word in offered]
    return forms.ChoiceField(label=label, choices=choices, **options)


def sentence(cause: str) -> str:
    """One of the schema's complaints, as a form says it."""
    words = in_form_words(cause)
    return f"{words[0].upper()}{words[1:]}."


def all_problems(form: forms.Form) -> list[str]:
    named = [f"{field.label}: {error}" for field in form for error in field.errors]
    return [*map(str, form.non_field_errors()), *named]
