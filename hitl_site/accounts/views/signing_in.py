"""The doors that need no provider: a password, a passkey and a link; and the second step after any door."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, redirect_to_login
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from hitl_site.accounts import links, lockouts, people, signing_in
from hitl_site.accounts.factors import managing, passkeys
from hitl_site.accounts.forms import CodeForm, FirstAdminForm, SetPasswordForm, SignInForm
from hitl_site.accounts.views import proving, sso
from reviews.errors import Refused
from reviews.web.forms import form_page, posted, refusals_shown_next, refusals_shown_on


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        any_passkey = managing.factors().filter(type=managing.PASSKEY).exists()
        return super().get_context_data(
            nobody_yet=not User.objects.exists(),
            provider=settings.PROVIDER,
            passwords=settings.PASSWORDS,
            passkeys=settings.PASSWORDS and any_passkey and passkeys.work_at(self.request),
            **kwargs,
        )

    def post(self, request: HttpRequest, *args: str, **kwargs: Any) -> HttpResponse:
        if not settings.PASSWORDS:
            messages.error(request, "Passwords are switched off here.")
            return redirect_to_login(self.get_redirect_url())
        name = User.normalize_username(request.POST.get("username", "").strip())
        self.was_locked = "\0" not in name and lockouts.password_is_locked(request, name)
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return signing_in.begin(self.request, form.get_user(), "password", then=self.get_redirect_url())

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        if form.non_field_errors() and not self.was_locked:  # tries during a lockout would flood the trail
            user = User.objects.filter(username=form.cleaned_data["username"]).first()
            if form.has_error(NON_FIELD_ERRORS, "inactive"):
                reason = "right password, but deactivated"
            else:
                reason = "has no password" if user and not user.has_usable_password() else "wrong password"
            if getattr(self.request, "axes_locked_out", False):
                reason += ", and now locked out"
            signing_in.record_failure(self.request, user, "password", reason)
        return super().form_invalid(form)


@login_not_required
@require_POST
def by_passkey(request: HttpRequest) -> HttpResponse:
    if proving.wants_challenge(request):
        return JsonResponse(passkeys.challenge(request, None))
    then, user = request.POST.get("next", ""), None
    try:
        user = passkeys.check(request, None)
        if not user.is_active:
            raise Refused("forbidden", people.DEACTIVATED_TEXT)
        if not people.may_have_password(user):
            raise Refused("forbidden", "Sign in through single sign-on first. Your passkey comes after that.")
    except Refused as refusal:
        signing_in.record_failure(request, user, "passkey", refusal.detail)
        messages.error(request, refusal.detail)
        return redirect_to_login(then)
    return signing_in.begin(request, user, "passkey", then=then)


@login_not_required
@sensitive_post_parameters()
def second_step(request: HttpRequest) -> HttpResponse:
    if not (step := signing_in.halfway(request)):
        if request.user.is_authenticated:
            return redirect("/")
        messages.info(request, "That took a while. Sign in again.")
        return redirect("login")
    user = step.user
    if not managing.has_one(user):
        if not managing.is_required():  # it was reset meanwhile
            return redirect_to_login(step.then)
        if not signing_in.is_recent(step.proved_at):
            return proving.sign_in_again(request, step.then, "add the second factor that everyone here needs")
        return render(request, "accounts/first_factor.html", {"passkeys": passkeys.work_at(request)})
    if proving.wants_challenge(request):
        return JsonResponse(passkeys.challenge(request, user))
    if request.method == "POST":
        with refusals_shown_next(request):
            return signing_in.finish(request, step, factor=proving.second_factor(request, user))
        return redirect("second-step")
    context = {"person": user, "form": CodeForm(), **proving.ways_of(request, user)}
    return render(request, "accounts/second_step.html", context)


@login_not_required
@sensitive_post_parameters()
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        link = links.find(secret)
    except Refused as refusal:
        return render(request, "accounts/link_spent.html", {"reason": refusal.detail}, status=404)
    person = link.user
    if link.is_rescue:
        if request.method == "POST":
            return signing_in.begin(request, links.spend(secret), "rescue link")
        return render(request, "accounts/rescue.html", {"person": person})
    if person and request.method == "POST" and ("connect" in request.POST or not settings.PASSWORDS):
        return sso.leave(request, back=request.path, link=link.pk)
    form = SetPasswordForm(person, posted(request)) if person else FirstAdminForm(User(), posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            chosen = form.cleaned_data
            user = links.use(secret, password=chosen["new_password1"], username=chosen.get("username", ""))
            return signing_in.begin(request, user, "link")
    ways = {"provider": person and settings.PROVIDER, "passwords": settings.PASSWORDS}
    return form_page(request, "accounts/welcome.html", form, person=person, **ways)
