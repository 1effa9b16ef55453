"""Every saved version: who changed what, and the way back."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from reviews.models import PolicyVersion
from reviews.models.people import Role
from reviews.policy import describe, file, store
from reviews.web.policy.one_click import restoring
from reviews.web.policy.saving import version_or_404
from reviews.web.signed_in import SignedIn, requires


@require_safe
@requires(Role.ADMIN)
def history(request: SignedIn) -> HttpResponse:
    versions = PolicyVersion.objects.filter(number__gt=0).defer("document").order_by("-number")
    page = Paginator(versions, 50).get_page(request.GET.get("page"))
    return render(request, "policy/versions.html", {"page": page, "based_on": store.current().number})


@require_safe
@requires(Role.ADMIN)
def show(request: SignedIn, number: int) -> HttpResponse:
    policy, now = version_or_404(number).policy, store.current()
    context = {
        "number": number,
        "version": PolicyVersion.objects.filter(number=number, number__gt=0).first(),
        "differences": describe.differences(store.version(max(0, number - 1)), policy),
        "proposal": restoring(number, now) if number != now.number else None,
    }
    return render(request, "policy/version.html", context)


@require_safe
@requires(Role.ADMIN)
def export(request: SignedIn) -> HttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="policy.toml"'}
    return HttpResponse(
        file.write(store.current().policy), "application/toml; charset=utf-8", headers=headers
    )
