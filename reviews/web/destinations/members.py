"""Linking members of Slack to people."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from reviews.delivery import slack_members
from reviews.models import SlackMember
from reviews.models.people import Role
from reviews.web.forms import form_page, posted
from reviews.web.signed_in import SignedIn, principal, requires


class LinkForm(forms.Form):
    member_id = forms.RegexField(
        r"^[UW][A-Z0-9]{2,31}\Z",
        label="Member ID",
        strip=True,
        help_text="In Slack, open their profile and choose Copy member ID.",
        error_messages={"invalid": "A member ID looks like U0123ABCD. It is not their name."},
    )
    user = forms.ModelChoiceField(
        User.objects.filter(is_active=True, is_staff=True).order_by("username"),
        label="Person",
        empty_label="Choose a reviewer or an admin",
    )


@requires(Role.ADMIN)
def index(request: SignedIn) -> HttpResponse:
    form = LinkForm(posted(request))
    if form.is_valid():
        member_id, user = form.cleaned_data["member_id"], form.cleaned_data["user"]
        slack_members.link(member_id, user, by=principal(request))
        messages.success(request, f"{member_id} now decides as {user.username}.")
        return redirect("slack-members")
    members = SlackMember.objects.select_related("user").order_by("user__username")
    return form_page(request, "destinations/members.html", form, members=members)


@requires(Role.ADMIN)
@require_POST
def unlink(request: SignedIn, pk: int) -> HttpResponse:
    member = get_object_or_404(SlackMember, pk=pk)
    slack_members.unlink(member, by=principal(request))
    messages.success(request, f"Unlinked {member.member_id}.")
    return redirect("slack-members")
