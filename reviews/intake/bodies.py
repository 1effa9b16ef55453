"""What agents and reviewers send, as the workflow's functions take it."""

from enum import StrEnum
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictStr, model_validator

from reviews.errors import Refused, invalid
from reviews.inspection import Facts
from reviews.inspection.clients import Client
from reviews.intake.fields import (
    ANY_CASE,
    SIZE_LIMIT,
    AbsolutePath,
    Arguments,
    Body,
    Identifier,
    Name,
    ShortText,
    Text,
    Url,
    Word,
    not_a_boolean,
    refuse_large,
)
from reviews.intake.schemas import usable_schema
from reviews.intake.screenshots import Picture
from reviews.models.words import Kind, Severity, Verb
from reviews.triage.words import Risk

JsonSchema = Annotated[dict[str, Any], AfterValidator(usable_schema)]
Seconds = Annotated[float, Field(ge=1, le=30 * 86400, allow_inf_nan=False), BeforeValidator(not_a_boolean)]
Selector = Annotated[StrictStr, Field(max_length=2000)]
Pixel = (
    Annotated[int, Field(ge=-100_000, le=100_000, strict=True)]
    | Annotated[float, Field(ge=-100_000, le=100_000, strict=True)]
)


class Blocker(StrEnum):
    CAPTCHA = "captcha"
    LOGIN = "login"
    VERIFICATION = "verification"
    CONSENT = "consent"
    OTHER = "other"


class StepType(StrEnum):
    CLICK = "click"
    TYPE = "type"
    SCROLL = "scroll"
    DRAG = "drag"
    KEY_PRESS = "key_press"
    CONFIRM = "confirm"


class Link(Body):
    label: Name
    url: Url


class UiRef(Body):
    """The element that the agent failed to use."""

    site: Name
    name: Name
    selector: Selector | None = None


class Handoff(Body):
    blocker: Word[Blocker]
    instructions: Text
    url: Url | None = Field(None, description="The page on which the agent is stuck.")
    live_url: Url | None = Field(None, description="Where a person can use the agent's own browser.")
    screenshot: Picture | None = None
    ui_ref: UiRef | None = None
    round: Annotated[int, Field(ge=1, le=1000, strict=True)] | None = Field(
        None, description="From 1. Says that the agent comes back with a new screenshot after the steps."
    )
    note: Annotated[StrictStr, Field(max_length=2000)] | None = Field(
        None, description="What came of the round before."
    )


MOST_FOLDERS = 200


class Workspace(Body):
    """Where the agent works, as absolute paths on its own machine."""

    root: AbsolutePath
    cwd: AbsolutePath | None = Field(None, description="By default, `root`.")
    home: AbsolutePath | None = None
    folders: list[AbsolutePath] | None = Field(
        None,
        max_length=MOST_FOLDERS,
        description="Others that belong to the project, such as its work trees.",
    )


class HistoryEntry(Body):
    source: Annotated[Literal["user", "operator", "tool"], ANY_CASE] = Field(alias="from")
    tool: ShortText = ""
    text: StrictStr


class Submission(Body):
    """An action, a question or a handoff. One of `tool`, `question` and `handoff` is required."""

    tool: Name | None = None
    args: Arguments | None = None
    args_schema: JsonSchema | None = Field(None, description="An edit must satisfy it. Local `$ref` only.")
    risk: Word[Risk] = Risk.UNRATED
    reasons: list[StrictStr] | None = Field(None, max_length=100)
    require_human: StrictBool = False
    capability: Annotated[ShortText, ANY_CASE] = ""
    question: Text | None = None
    options: list[Text] | None = Field(None, max_length=500)
    multiple: StrictBool = False
    allow_other: StrictBool = Field(False, description="With `options`: the answer may also be free text.")
    answer_schema: JsonSchema | None = None
    handoff: Handoff | None = None
    summary: StrictStr | None = None
    session: Identifier = ""
    correlation: dict[Name, Identifier] | None = Field(None, max_length=50)
    key: Identifier = Field("", description="Makes the post safe to repeat; scoped to agent and session.")
    allowed: list[Word[Verb]] | None = None
    timeout: Seconds | None = None
    links: list[Link] | None = Field(None, max_length=100)
    context: dict[str, Any] | None = None
    workspace: Workspace | None = None
    client: Word[Client] | None = Field(None, description="The coding agent that makes the call.")
    facts: Facts | None = Field(None, description="From a caller that can look at its machine when asked.")
    looks_again: UUID | None = Field(
        None, description="The approved request whose call this is, posted again just before it runs."
    )
    claim: Identifier = Field(
        "", description="If it goes through by itself, claim it at once with this text."
    )
    task: StrictStr = Field("", description="What the agent's user asked for.")
    history: list[HistoryEntry] | None = Field(
        None, description="What the run has been told, up to 1 MiB. Only excerpts are stored."
    )
    display: dict[Name, Annotated[Literal["markdown", "html", "image", "text"], ANY_CASE]] | None = Field(
        None, max_length=100, description="How to show an argument."
    )
    current: Arguments | None = Field(None, description="The values that the arguments would replace.")
    revises: UUID | None = Field(None, description="The request whose changes this one makes.")
    callback_url: Url | None = Field(
        None, description="Gets the closed request by POST. Its host must be listed for the agent."
    )

    @model_validator(mode="after")
    def _is_not_too_large(self) -> Self:
        refuse_large("args", None if self.client else self.args)  # nobody can shorten a coding agent's call
        refuse_large("current", self.current)
        refuse_large("task", self.task)
        if sum(len(each.text.encode(errors="replace")) for each in self.history or ()) > SIZE_LIMIT:
            raise Refused("too_large", "`history` may take 1 MiB at most. Leave out its oldest results.")
        return self

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if not (self.tool or self.question or self.handoff):
            raise ValueError("Send one of `tool`, `question` and `handoff`.")
        if self.options and self.answer_schema is not None:
            raise invalid({"answer_schema": "Send `options` or `answer_schema`, not both."})
        if self.allow_other and not self.options:
            raise invalid({"allow_other": "This needs `options`. Without them any text is an answer."})
        if self.revises and self.kind != Kind.ACTION:
            raise invalid({"revises": "Only an action can be a revision."})
        return self

    @property
    def kind(self) -> Kind:
        return Kind.HANDOFF if self.handoff else Kind.QUESTION if self.question else Kind.ACTION


class FlagName(Body):
    kind: Name
    target: Annotated[Identifier, Field(min_length=1)]


class Flag(FlagName):
    title: Text
    severity: Word[Severity] = Severity.WARNING
    body: StrictStr | None = None
    url: Url | None = None
    session: Identifier = ""


class Step(Body):
    type: Word[StepType]
    label: ShortText | None = None
    selector: Selector | None = None
    x: Pixel | None = None
    y: Pixel | None = None
    text: Annotated[StrictStr, Field(max_length=10_000)] | None = None
    secret: StrictBool = False


class Choice(Body):
    """A reviewer's decision."""

    decision: Word[Verb]
    comment: Annotated[StrictStr, Field(max_length=10_000)] = ""
    args: Arguments | None = Field(None, description="For `edit`: the whole new object.")
    answer: Any = None
    proceed: StrictBool = Field(False, description="For `answer` on an action: whether it may run.")
    steps: list[Step] = Field([], max_length=100)
    replay: StrictBool = False
    grant: StrictBool = Field(
        False, description="For `approve` and `reject`: also for the rest of the session."
    )
    also_covered: list[UUID] = Field(
        [],
        max_length=200,
        description="With `grant` on `approve`: waiting requests that the reviewer was shown. "
        "Those of them that the grant covers go through with it.",
    )
    any_id: StrictBool = Field(False, description="With `grant`: as `grant_offer_for_any_id` says.")
    teach: Annotated[Literal["read", "run"], ANY_CASE] | None = Field(
        None, description="For `approve`: what the subcommand or tool of `teach_offer` does from now on."
    )
    stop: StrictBool = Field(False, description="For `reject`: stop its run too.")
    severity: Word[Severity] | None = Field(
        None, description="For `done` on a flag: the severity that was shown. If it has risen since, 409."
    )
