from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from audit.db.writing import write_transaction
from hitl_site.accounts import groups, links, people
from hitl_site.accounts.forms import InviteForm, RightsForm, refusals_shown_on
from reviews.models.people import Role, role_of
from reviews.web.forms import form_page, posted, reported
from reviews.web.signed_in import SignedIn, principal, requires


@requires(Role.ADMIN)
def everyone(request: SignedIn) -> HttpResponse:
    form = InviteForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            chosen, by = form.cleaned_data, principal(request)
            with write_transaction():
                user = people.add_person(chosen["username"], chosen["role"], by=by)
                groups.set_groups(user, chosen.get("groups", ()), by=by)
                link = links.password_link(user, by=by)
            return _link_page(request, user, link)
    users = User.objects.order_by("-is_active", "username").prefetch_related("groups")
    return form_page(request, "accounts/people.html", form, people=[(user, role_of(user)) for user in users])


@requires(Role.ADMIN)
def person(request: SignedIn, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    form = RightsForm(posted(request), initial={"role": role_of(user), "groups": user.groups.all()})
    if form.is_valid():
        with refusals_shown_on(form):
            with write_transaction():
                people.change_role(user, form.cleaned_data["role"], by=principal(request))
                groups.set_groups(user, form.cleaned_data.get("groups", ()), by=principal(request))
            messages.success(request, f"Saved. {user.username} has the {role_of(user)} role.")
            stepped_down = user == request.user and not user.is_superuser
            return redirect("account" if stepped_down else "people")
    tokens = user.tokens.filter(revoked_at=None).order_by("id")
    return form_page(request, "accounts/person.html", form, person=user, tokens=tokens)


@requires(Role.ADMIN)
@require_POST
def new_link(request: SignedIn, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk, is_active=True)
    return _link_page(request, user, links.password_link(user, by=principal(request)))


@requires(Role.ADMIN)
@require_POST
def deactivate(request: SignedIn, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    with reported(request, f"{user.username} is deactivated."):
        people.deactivate(user, by=principal(request))
    if user == request.user and not user.is_active:
        return redirect("login")
    return redirect("person", pk)


@requires(Role.ADMIN)
@require_POST
def reactivate(request: SignedIn, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    with reported(request, f"{user.username} can sign in again."):
        people.reactivate(user, by=principal(request))
    return redirect("person", pk)


def _link_page(request: SignedIn, user: User, link: str) -> HttpResponse:
    return render(request, "accounts/link.html", {"person": user, "link": link, "days": links.LIFETIME.days})
