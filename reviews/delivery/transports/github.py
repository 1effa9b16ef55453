"""A label and one comment on the issue or pull request that a flag points at."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urljoin, urlsplit

from django import forms

from reviews.delivery import network
from reviews.delivery.failure import NotSent
from reviews.delivery.message import Message
from reviews.delivery.transports.base import Settings, Transport, api_address, token_shape
from reviews.models import Request
from reviews.models.words import Kind

API = "https://api.github.com"
LABEL = "needs-human"
_REPOSITORY = r"[A-Za-z0-9_-]{1,100}/(?!\.\.?(?:/|\Z))[A-Za-z0-9_.-]{1,100}"
_ISSUE_PATH = re.compile(rf"/({_REPOSITORY})/(?:issues|pull)/0*([0-9]{{1,10}})(?:/.*)?")
_PAGE = 100
_TIME_LIMIT_SECONDS = 30  # for all the calls of one attempt
_MOST_REDIRECTS = 3
_COMMENT = "comment"  # the step that a later attempt must not repeat
_CLOCK_DRIFT = timedelta(minutes=10)


class GitHubSettings(forms.Form):
    repositories = forms.CharField(
        label="Repositories", help_text="As owner/name, separated by commas. No other is ever touched."
    )
    token = forms.CharField(
        label="Token",
        validators=[token_shape],
        help_text="It must be able to write issues and pull requests.",
    )
    api_url = api_address("for GitHub Enterprise enter https://HOST/api/v3")

    def clean_repositories(self) -> str:
        names = self.cleaned_data["repositories"].replace(",", " ").split()
        for name in names or [""]:
            if not re.fullmatch(_REPOSITORY, name):
                raise forms.ValidationError(f"Write “{name}” as owner/name.")
        return ", ".join(names)


class _Repository:
    def __init__(self, settings: Settings, name: str) -> None:
        self._url = f"{(settings.get('api_url') or API).rstrip('/')}/repos/{name}"
        self._deadline = time.monotonic() + _TIME_LIMIT_SECONDS
        self._headers = {
            "Authorization": f"Bearer {settings['token']}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }

    def call(self, method: str, path: str, body: Any = None, *, allow_status: int = 0) -> network.Response:
        """`allow_status` is an error status that the caller looks into itself."""
        url = self._url + path
        for _ in range(1 + _MOST_REDIRECTS):
            reply = network.call(
                method, url, body, self._headers, deadline=self._deadline, reply_limit=8 * 2**20
            )
            if not (url := _moved_to(url, reply)):
                break
        if reply.status in (403, 429) and (wait := _rate_limit(reply)):
            raise NotSent("GitHub's rate limit was reached.", retry_after=wait)
        return reply if reply.status == allow_status else reply.check()

    def has(self, path: str, field: str, text: str) -> bool:
        """Whether an item of the list begins with the text. A failed read raises; it is never a no."""
        page = 1
        while True:
            items = self.call("GET", f"{path}per_page={_PAGE}&page={page}").json
            if not isinstance(items, list):
                raise NotSent("GitHub's answer could not be read.", retryable=True)
            if any(str(item.get(field)).startswith(text) for item in items):
                return True
            if len(items) < _PAGE:
                return False
            page += 1


def _moved_to(url: str, reply: network.Response) -> str:
    """The new address of what was renamed or transferred. The token never follows to another host."""
    if reply.status in (301, 302, 307, 308) and reply.headers["Location"]:
        with suppress(ValueError):
            target = urljoin(url, reply.headers["Location"])
            if urlsplit(target)[:2] == urlsplit(url)[:2]:
                return target
    return ""


def _rate_limit(reply: network.Response) -> float:
    if wait := network.seconds(reply.headers["Retry-After"]):
        return wait
    if reply.headers["X-RateLimit-Remaining"] == "0":
        return max(network.seconds(reply.headers["X-RateLimit-Reset"]) - time.time(), 1)
    return 60 if reply.status == 429 or b"rate limit" in reply.body.lower() else 0


def _marker(message: Message) -> str:
    return f"<!-- needs-you {message.request_id} -->"


def _comment(message: Message) -> str:
    # A comment has no switch for mentions. The fence makes them inert, and the zero-width space makes sure.
    text = re.sub(r"[@#`]", "\\g<0>\u200b", "\n\n".join(filter(None, [message.title, message.text])))
    opening = f"**This needs a person.** [Open in Needs You]({message.url})"
    return f"{_marker(message)}\n{opening}\n\n```text\n{text}\n```"


def _add_label(repository: _Repository, issue: str) -> NotSent | None:
    """Returns why the label is missing, if it is: that is no reason to go without the comment."""
    label = {"name": LABEL, "color": "d93f0b", "description": "An agent needs a person here"}
    problem = None
    # Creating it mostly fails because it exists, so only the second step tells.
    for path, body in (("/labels", label), (f"{issue}/labels", {"labels": [LABEL]})):
        try:
            repository.call("POST", path, body)
            problem = None
        except NotSent as failure:
            if failure.retry_after:
                raise
            problem = failure
    return problem


def _remove_label(repository: _Repository, issue: str) -> None:
    if repository.call("DELETE", f"{issue}/labels/{LABEL}", allow_status=404).status == 404:
        # Either it is gone already or the token cannot see the issue; only the second fails this read.
        repository.call("GET", f"{issue}/labels")


def _has_comment(repository: _Repository, issue: str, message: Message, since: datetime) -> bool:
    path = f"{issue}/comments?since={(since - _CLOCK_DRIFT).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}&"
    return repository.has(path, "body", _marker(message))


class GitHub(Transport):
    type = "github"
    label = "GitHub"
    about = "A label and one comment on the issue or pull request that a flag points at."
    form = GitHubSettings
    secrets = ("token",)
    addresses = ("api_url",)
    digests = False
    reminds = False
    takes = "Flags on its repositories"
    notifies = False

    def place(self, settings: Settings, request: Request) -> str | None:
        if request.kind != Kind.FLAG:
            return None
        url = urlsplit(request.asked["flag"].get("url") or "")
        api_host = urlsplit(settings.get("api_url") or API).hostname or ""
        found = _ISSUE_PATH.fullmatch(url.path.lower())
        at_home = (url.hostname or "").removeprefix("www.") == api_host.removeprefix("api.")
        if found and at_home and found[1] in settings["repositories"].lower().split(", "):
            return f"{found[1]}#{found[2]}"
        return None

    def follows_up(self, settings: Settings) -> bool:
        return True

    def send(self, settings: Settings, message: Message) -> str:
        if message.event == "test":  # it has no issue to write on
            for name in settings["repositories"].split(", "):
                _Repository(settings, name).call("GET", "/labels?per_page=1")
            return ""
        name, _, number = message.place.partition("#")
        repository, issue = _Repository(settings, name), f"/issues/{number}"
        if message.event == "closed":
            _remove_label(repository, issue)
            return ""
        no_label = _add_label(repository, issue)
        since, commented = message.maybe_told_since, _COMMENT in message.reached
        if not (commented or (since and _has_comment(repository, issue, message, since))):
            repository.call("POST", f"{issue}/comments", {"body": _comment(message)})
        if no_label:
            reason = f"The comment is there, but the label could not be added. {no_label}"
            raise NotSent(reason, retryable=no_label.retryable, reached=[] if commented else [_COMMENT])
        return ""
