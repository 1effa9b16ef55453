"""Linking one's account on Telegram, and unlinking it."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from hitl_site.accounts.factors.codes import qr_code
from reviews.chat import telegram_bots
from reviews.delivery import telegram_accounts
from reviews.models import TelegramAccount
from reviews.models.people import Role
from reviews.web.signed_in import SignedIn, principal, requires


@requires(Role.REVIEWER)
def link(request: SignedIn) -> HttpResponse:
    """A POST shows a new code. That page then asks with GET whether the code has been used."""
    account = TelegramAccount.objects.filter(user=request.user).first()
    if account:
        messages.success(request, f"You are linked to {account.name} on Telegram.")
    elif request.method == "POST":
        return _new_code(request)
    elif request.htmx:
        if request.user.telegram_codes.filter(expires_at__gt=timezone.now()).exists():
            return HttpResponse(status=204)
        messages.info(request, "That code no longer works. Choose Link Telegram for a new one.")
    return HttpResponseClientRedirect(reverse("account")) if request.htmx else redirect("account")


def _new_code(request: SignedIn) -> HttpResponse:
    if not (bots := telegram_bots.usernames()):
        messages.error(request, "No Telegram bot has been reached yet. An admin can check its destination.")
        return redirect("account")
    code = telegram_accounts.new_code(request.user)
    address = f"https://t.me/{bots[0]}?start={code}"
    context = {"code": code, "bots": bots, "address": address, "qr": qr_code(address)}
    return render(request, "accounts/link_telegram.html", context)


@require_POST
def unlink(request: SignedIn, pk: int) -> HttpResponse:
    """Unlink one's own Telegram account or, for an admin, anyone's."""
    within_reach = (
        User.objects.all() if request.user.is_superuser else User.objects.filter(pk=request.user.pk)
    )
    user = get_object_or_404(within_reach, pk=pk)
    telegram_accounts.unlink(user, by=principal(request))
    messages.success(request, "Telegram is unlinked.")
    return redirect("account") if user == request.user else redirect("person", pk)
