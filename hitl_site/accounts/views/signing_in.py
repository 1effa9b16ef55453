from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from hitl_site.accounts import links
from hitl_site.accounts.forms import FirstAdminForm, SetPasswordForm, SignInForm, refusals_shown_on
from reviews.errors import Refused
from reviews.web.forms import form_page, posted


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    next_page = "/"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(nobody_yet=not User.objects.exists(), **kwargs)


def sign_in_as(request: HttpRequest, user: User) -> HttpResponse:
    """For someone who has proved who they are by a link."""
    auth.login(request, user, backend=settings.AUTHENTICATION_BACKENDS[-1])
    return redirect("/")


@login_not_required
@sensitive_post_parameters()
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        person = links.find(secret).user
    except Refused as refusal:
        return render(request, "accounts/link_spent.html", {"reason": refusal.detail}, status=404)
    form = SetPasswordForm(person, posted(request)) if person else FirstAdminForm(User(), posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            chosen = form.cleaned_data
            user = links.use(secret, password=chosen["new_password1"], username=chosen.get("username", ""))
            return sign_in_as(request, user)
    return form_page(request, "accounts/welcome.html", form, person=person)
