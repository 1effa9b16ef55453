from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from reviews.errors import Refused
from reviews.web.access import SignedIn


def posted(request: SignedIn) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def form_page(request: SignedIn, template: str, form: forms.BaseForm, **context: Any) -> HttpResponse:
    return render(request, template, {"form": form, **context}, status=422 if form.errors else 200)


def secret_page(request: SignedIn, template: str, **context: Any) -> HttpResponse:
    """Answers the POST itself: a redirect would have to store the secret on the way."""
    response = render(request, template, context)
    add_never_cache_headers(response)
    return response


@contextmanager
def reported(request: SignedIn, success: str) -> Iterator[None]:
    """Says on the next page whether the change was made."""
    try:
        yield
    except Refused as refusal:
        messages.error(request, refusal.detail)
    else:
        messages.success(request, success)
