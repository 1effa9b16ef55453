"""What the pages that take a form have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from reviews.errors import Refused
from reviews.inspection import Effect


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def named_ids(values: list[str]) -> list[UUID]:
    """Ids, each value holding one or several. Anything else among them is dropped."""
    ids = []
    for text in " ".join(values).split()[:5000]:
        try:
            ids.append(UUID(text))
        except ValueError:
            continue
    return list(dict.fromkeys(ids))


def form_page(request: HttpRequest, template: str, form: forms.BaseForm, **context: Any) -> HttpResponse:
    return render(request, template, {"form": form, **context}, status=422 if form.errors else 200)


@contextmanager
def refusals_shown_on(form: forms.BaseForm) -> Iterator[None]:
    """Turns a refusal into the form's errors, beside the field where it names one."""
    try:
        yield
    except Refused as refusal:
        field = next((name for name in refusal.errors if name in form.fields), None)
        form.add_error(field, refusal.detail)


@contextmanager
def refusals_shown_next(request: HttpRequest) -> Iterator[None]:
    """Turns a refusal into a message on the next page."""
    try:
        yield
    except Refused as refusal:
        messages.error(request, refusal.detail)


@contextmanager
def reported(request: HttpRequest, success: str) -> Iterator[None]:
    """Says on the next page whether the change was made."""
    with refusals_shown_next(request):
        yield
        messages.success(request, success)


def effect_filter() -> forms.ChoiceField:
    return forms.ChoiceField(
        required=False, choices=[("", "Any effect"), *((each.value, each.value) for each in Effect)]
    )
