import hashlib
import hmac
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from uuid_utils.compat import uuid7

from audit.trail import Actor, Event, EventType
from reviews.inspection import Effect, Finding, Inspection, Workspace
from reviews.models.agents import Agent
from reviews.models.request_parts import LargeContext
from reviews.models.request_queries import RequestQuerySet
from reviews.models.words import Kind, Severity, Status, Verb, Verdict
from reviews.text import exact_json
from reviews.text.masked_content import MaskedContent, Part
from reviews.text.masking import Masker
from reviews.triage.words import Pattern, Risk, Source

LARGE = 16_384  # characters of JSON; beyond this, content is read only where it is shown
_RISKS, _PATTERNS = ({word.value: word.title() for word in words} for words in (Risk, Pattern))
_PENDING = Q(status="pending")


def run_name(session: str, project: str, branch: str) -> str:
    """For people: the project with its branch, or else with the session's name, cut if that is only an id."""
    if not project or not session:
        return session
    is_an_id = len(session) > 16 and sum(map(str.isdigit, session)) > 7
    return f"{project} ({branch or (session[:8] if is_an_id else session)})"


def run_path(agent: Agent, session: str) -> str:
    return f"/session?{urlencode({'name': session, 'agent': agent.name})}"


class Request(models.Model):
    """One thing that an agent brought. Only `reviews.workflow` changes it."""

    id = models.UUIDField(primary_key=True, default=uuid7)  # time-ordered: lists sort and page by it
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="requests", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind)
    session = models.CharField(max_length=255, blank=True)
    key = models.CharField(max_length=255, blank=True)
    tool = models.CharField(max_length=255, blank=True)
    risk = models.CharField(max_length=16, choices=_RISKS, blank=True)  # blank on a flag
    severity = models.CharField(max_length=16, choices=Severity, blank=True)  # only on a flag
    capability = models.CharField(max_length=255, blank=True)
    require_human = models.BooleanField(default=False)
    fingerprint = models.CharField(max_length=64)  # an action's `Call.identity`; equal for a flag's episodes
    created_at = models.DateTimeField(default=timezone.now)
    revises = models.ForeignKey("self", models.PROTECT, null=True, related_name="revisions", db_index=False)

    # How the policy in force treated it; a later policy changes none of this.
    pattern = models.CharField(max_length=16, choices=_PATTERNS)
    why = models.TextField()
    basis = models.TextField(blank=True)  # see `triage.Treatment`
    learned = models.CharField(max_length=64, blank=True)  # the learned change behind the pattern
    spot_check = models.BooleanField(default=False)
    policy_version = models.PositiveIntegerField(default=0)
    group = models.CharField(max_length=150, blank=True)
    approvals_needed = models.PositiveSmallIntegerField(default=1)
    needs_confirmation = models.BooleanField(default=False)  # by passkey or code, from each who approves
    not_owner = models.BooleanField(default=False)  # its agent's owner may not let it run
    offered = models.CharField(max_length=64, blank=True)  # verbs, separated by spaces
    urgency = models.PositiveSmallIntegerField()  # 0 comes first
    expires_at = models.DateTimeField(null=True)
    policy_risk = models.CharField(max_length=16, choices=_RISKS, blank=True)  # blank if it went by `risk`
    granted_by = models.CharField(max_length=150, blank=True)
    grant = models.ForeignKey("Grant", models.PROTECT, null=True, related_name="covered", db_index=False)
    claim_within = models.PositiveIntegerField(default=0)

    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    proceed = models.BooleanField(default=False)
    first_approver = models.CharField(max_length=150, blank=True)  # where two are needed
    decided_at = models.DateTimeField(null=True)
    decided_by = models.CharField(max_length=150, blank=True)
    claim_by = models.DateTimeField(null=True)
    claim = models.CharField(max_length=255, blank=True)
    feedback = models.CharField(max_length=16, choices=Verdict, blank=True)
    feedback_at = models.DateTimeField(null=True)
    raised = models.BooleanField(default=False)  # a flag that its agent has not cleared, dismissed or not
    erased_at = models.DateTimeField(null=True)
    restored = models.BooleanField(default=False)  # from a backup in which it could still come to run

    # What people did short of deciding; see `workflow.handling`. None of it says who may decide.
    handlings = models.PositiveIntegerField(default=0)  # how often
    assignee = models.CharField(max_length=150, blank=True)  # who took it, or was passed it
    assigned_group = models.CharField(max_length=150, blank=True)
    assigned_by = models.CharField(max_length=150, blank=True)
    extendable = models.BooleanField(default=False)  # its deadline came from the policy
    extended_by = models.CharField(max_length=150, blank=True)
    snoozed_until = models.DateTimeField(null=True)

    # Masked single lines, for lists, search and notices.
    title = models.TextField()
    preview = models.TextField(blank=True)
    glanceable = models.BooleanField(default=False)  # the preview is short, whole and unmasked
    doubtful_origin = models.CharField(max_length=8, blank=True)  # "text" or "nowhere", if any origin is

    # What inspection found, for lists. It is erased with the content.
    effects = models.CharField(max_length=128, blank=True)  # worst first, each followed by a space
    sort = models.CharField(max_length=255, blank=True)  # of its worst part, such as "git push"
    project = models.CharField(max_length=255, blank=True)  # the name of the workspace's folder

    args_size = models.PositiveIntegerField(default=0)  # of `args_json`, to tell without reading it
    is_abridged = models.BooleanField(default=False)  # see `intake.abridging`

    # The content, as JSON text. It stands last because SQLite reads a row from the front.
    digest_key = models.CharField(max_length=32)
    correlation_json = models.TextField(blank=True)
    task = models.TextField(blank=True)  # masked; blank if it went through in a run, which has it
    outcome_json = models.TextField(blank=True)
    reply_json = models.TextField(blank=True)
    asked_json = models.TextField(blank=True)
    args_json = models.TextField(blank=True)
    edited_args_json = models.TextField(blank=True)
    masked_json = models.TextField(blank=True)
    masked_args_json = models.TextField(blank=True)  # blank if intake hid nothing in the arguments
    inspection_json = models.TextField(blank=True)
    grant_terms_json = models.TextField(blank=True)  # what a grant would cover; see `triage.grant_terms`

    objects = RequestQuerySet.as_manager()
    run_project = run_branch = ""  # see `web.runs`
    _masked: tuple[str, MaskedContent] | None = None  # with what it was read from

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["key", "agent", "session"], condition=Q(key__gt=""), name="one_request_per_key"
            ),
            models.UniqueConstraint(
                fields=["fingerprint", "agent"], condition=Q(raised=True), name="one_episode_per_flag"
            ),
            models.CheckConstraint(
                condition=Q(proceed=False)
                | Q(kind="action", status__in=["auto_approved", "approved", "edited", "answered"]),
                name="only_a_yes_proceeds",
            ),
        ]
        indexes = [
            models.Index(fields=["status", "id"], name="request_by_status"),
            models.Index(fields=["session", "id"], name="request_by_session"),
            models.Index(fields=["agent", "id"], name="request_by_agent"),
            models.Index(fields=["pattern", "id"], name="request_by_pattern"),
            models.Index(fields=["created_at"], name="request_by_time"),
            # These repeat `status`: SQLite, with no statistics, takes the index that fits most columns.
            models.Index(
                fields=["status", "urgency", "expires_at", "id"],
                condition=_PENDING,
                name="pending_by_urgency",
            ),
            models.Index(fields=["status", "expires_at"], condition=_PENDING, name="pending_by_deadline"),
            models.Index(fields=["status", "agent", "id"], condition=_PENDING, name="pending_by_agent"),
            models.Index(fields=["fingerprint"], condition=Q(spot_check=True), name="spot_checks"),
            models.Index(
                fields=["agent", "tool", "id"], condition=Q(decided_by__gt=""), name="decided_by_people"
            ),
            models.Index(fields=["agent", "tool", "id"], name="request_by_tool"),
            models.Index(fields=["grant", "id"], condition=Q(grant__isnull=False), name="request_by_grant"),
            models.Index(fields=["revises"], condition=Q(revises__isnull=False), name="revisions"),
        ]

    def get_absolute_url(self) -> str:
        return f"/requests/{self.id}"

    @property
    def url(self) -> str:
        return f"{settings.BASE_URL}{self.get_absolute_url()}"

    @property
    def is_pending(self) -> bool:
        return self.status == Status.PENDING

    @property
    def has_lapsed(self) -> bool:
        """Whether it is an approval that nobody claimed in time."""
        return self.claim_by is not None and not self.claim and self.claim_by < timezone.now()

    @property
    def taken_by(self) -> str:
        return self.assignee if self.assignee == self.assigned_by else ""

    @property
    def is_snoozed(self) -> bool:
        return self.is_pending and self.snoozed_until is not None and self.snoozed_until > timezone.now()

    @property
    def handling_state(self) -> str:
        """A page that holds another value is out of date."""
        return f"{self.handlings}:{self.is_snoozed:d}:{bool(self.first_approver):d}"

    @property
    def allowed(self) -> list[str]:
        return self.offered.split()

    @property
    def deciders(self) -> list[str]:
        """The people whose decision stands: both approvers, or the one who refused after an approval."""
        names = [self.first_approver if self.proceed else "", self.decided_by]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def first_comment(self) -> str:
        """What the first of two approvers wrote for the agent, masked."""
        return str(self.shown("reply").get("first_comment", "")) if self.first_approver else ""

    @property
    def status_words(self) -> str:
        by_kind: dict[str, str] = {Kind.FLAG: "Dismissed", Kind.ACTION: "Done by hand"}
        return (self.status == Status.DONE and by_kind.get(self.kind)) or self.get_status_display()

    @property
    def level(self) -> str:
        """The word that its colour stands for."""
        return self.severity or self.effective_risk

    @property
    def effective_risk(self) -> str:
        """The risk that the policy went by."""
        return self.policy_risk or self.risk

    @property
    def session_name(self) -> str:
        project = self.project or self.run_project
        return run_name(self.session, project, self.run_branch if project == self.run_project else "")

    @property
    def session_path(self) -> str:
        return run_path(self.agent, self.session)

    @property
    def destroys(self) -> bool:
        return self.effects.startswith(Effect.DESTROY)

    @cached_property
    def inspection(self) -> Inspection | None:
        """What the proposed arguments do, in masked words."""
        return Inspection.from_json(kept) if (kept := _read(self.inspection_json)) else None

    @cached_property
    def workspace(self) -> Workspace | None:
        place, client = self.asked.get("workspace"), self.asked.get("client", "")
        return (
            replace(Workspace.at(**place) if place else Workspace(), client=client)
            if place or client
            else None
        )

    @property
    def unknown_parts(self) -> list[Finding]:
        """Those that a person could teach. None where a rule or a floor, and not its risk, made it wait."""
        is_rated_here = self.risk == Risk.UNRATED and bool(self.policy_risk and self.project)
        is_plain = self.basis.startswith("threshold:") and Verb.APPROVE in self.allowed
        findings = self.inspection.findings if is_rated_here and is_plain and self.inspection else ()
        return list({(each.subject, each.warnings): each for each in findings if each.subject}.values())

    @property
    def teachable(self) -> Finding | None:
        """What approving could teach."""
        return next(iter(self.unknown_parts), None) if self.is_pending else None

    @property
    def teach_offer(self) -> str | None:
        if not (part := self.teachable):
            return None
        beside = f" with {', '.join(part.warnings)}" if part.warnings else ""
        return (
            f"Say what {part.subject}{beside} does, and {self.agent.name} need "
            f"not ask about it again in {self.project}."
        )

    @property
    def grant_offer(self) -> str | None:
        """What a grant on this request would cover, in a sentence."""
        terms = _read(self.grant_terms_json) if self.is_pending else None
        return terms["sentence"] if terms else None

    @property
    def grant_offer_for_any_id(self) -> str | None:
        terms = _read(self.grant_terms_json) if self.is_pending else None
        return (terms and terms.get("sentence_for_any_id")) or None

    @cached_property
    def grant_ids(self) -> str:
        """The names of the arguments that a grant for any id would leave free."""
        tied = exact_json.loads(self.grant_terms_json)["ids"] if self.grant_offer_for_any_id else []
        return self.masker().text(" and ".join(sorted({exact_json.loads(each)[0] for each in tied})))

    @cached_property
    def asked(self) -> dict[str, Any]:
        """The fields that the agent sent and that have no column: summary, question, flag and so on."""
        return _read(self.asked_json) or {}

    @property
    def origins(self) -> list[dict[str, Any]]:
        """Where its ids and recipients came from, in masked words; see `intake.provenance`."""
        return list(self.shown("asked").get("origins", ()))

    @property
    def doubt_words(self) -> str:
        """For a row, which does not read the origins."""
        is_from_text = self.doubtful_origin == Source.TEXT
        return f"An id or recipient {'comes from outside text' if is_from_text else 'may be made up'}"

    @cached_property
    def proposed_args(self) -> dict[str, Any] | None:
        return _read(self.args_json)

    @cached_property
    def correlation(self) -> dict[str, str]:
        return _read(self.correlation_json) or {}

    @property
    def edited_args(self) -> dict[str, Any] | None:
        return _read(self.edited_args_json)

    @property
    def reply(self) -> dict[str, Any]:
        """What the person said: comment, answer, steps and replay."""
        return _read(self.reply_json) or {}

    @property
    def outcome(self) -> dict[str, Any] | None:
        return _read(self.outcome_json)

    @property
    def masked(self) -> MaskedContent:
        """What intake hid from people. A row that it has not masked cannot be shown."""
        if self._masked is None or self._masked[0] != self.masked_json:
            is_erased = not self.masked_json and self.erased_at
            self._masked = self.masked_json, MaskedContent.loads("{}" if is_erased else self.masked_json)
        return self._masked[1]

    def set_masked(self, masked: MaskedContent) -> None:
        self.masked_json = masked.dumps()
        self._masked = self.masked_json, masked

    def shown(self, part: Part) -> Any:
        """That part of the content as people see it."""
        if part in self.masked.parts:
            return self.masked.parts[part]
        if part == "proposed_args" and self.has_secrets and self.masked_args_json:
            return self._masked_args
        return getattr(self, part)

    @cached_property
    def _masked_args(self) -> dict[str, Any] | None:
        return _read(self.masked_args_json)

    def context(self, *, masked: bool) -> dict[str, Any] | None:
        asked = self.shown("asked") if masked else self.asked
        if LargeContext.DIGEST not in asked:
            return asked.get("context")
        apart = LargeContext.objects.filter(request=self).first()
        return _read((masked and apart.masked_json) or apart.context_json) if apart else None

    def masker(self) -> Masker:
        """For other text that may repeat this request's secrets."""
        return self.masked.masker()

    def masked_alike(self, other: "Request") -> dict[str, Any]:
        """Another's arguments under this one's markers, so that equal markers stand for equal secrets."""
        return dict(self.masked.renumbered(other.shown("proposed_args") or {}, other.masked))

    @property
    def has_secrets(self) -> bool:
        return bool(self.masked.secrets)

    def digest(self, content_json: str) -> str | None:
        """What the audit trail holds in place of content. Once the key is erased it reveals nothing."""
        if not content_json:
            return None
        return hmac.new(self.digest_key.encode(), content_json.encode(), hashlib.sha256).hexdigest()

    @cached_property
    def digests_as_asked(self) -> dict[str, str | None]:
        """For the trail's first entry. A flag is refreshed in place, so no digest of it would stay true."""
        asked = None if self.kind == Kind.FLAG else self.digest(self.asked_json)
        return {"args_digest": self.digest(self.args_json), "asked_digest": asked}

    def event(self, kind: EventType, /, *, by: Actor, data: dict[str, Any]) -> Event:
        return Event(kind, by, data, self.id, self.agent.name, self.session, self.correlation)


def _read(text: str) -> dict[str, Any] | None:
    return exact_json.loads(text) if text else None
