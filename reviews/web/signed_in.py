"""Who may open a page. Signing in is required by middleware, so a view with no decorator is for any role."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django_htmx.middleware import HtmxDetails

from reviews.access import Principal
from reviews.models.people import Role, has_role

P = ParamSpec("P")


class SignedIn(HttpRequest):
    """The request as a page's view gets it."""

    user: User
    htmx: HtmxDetails
    principal: Principal  # set by `principal()`


View = Callable[Concatenate[SignedIn, P], HttpResponse]


def requires(role: Role) -> Callable[[View[P]], View[P]]:
    def decorate(view: View[P]) -> View[P]:
        @wraps(view)
        def checked(request: SignedIn, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
            if not has_role(request.user, role):
                raise PermissionDenied(f"This needs the {role} role. An admin can give it to you.")
            return view(request, *args, **kwargs)

        return checked

    return decorate


def principal(request: SignedIn) -> Principal:
    """The signed-in person, read once for a page."""
    if "principal" not in vars(request):
        request.principal = Principal.of(request.user)
    return request.principal
