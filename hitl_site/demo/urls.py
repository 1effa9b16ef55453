"""The real pages and a link that signs in. Only `hitl demo` loads this, so no other server has the link."""

import secrets

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import include, path

from hitl_site.accounts import signing_in
from hitl_site.demo.history import ADMIN

ENTRANCE = f"demo/{secrets.token_hex(16)}"


@login_not_required
def enter(request: HttpRequest) -> HttpResponse:
    return signing_in.begin(request, get_object_or_404(User, username=ADMIN, is_active=True), "link")


urlpatterns = [path(ENTRANCE, enter), path("", include("hitl_site.urls"))]
