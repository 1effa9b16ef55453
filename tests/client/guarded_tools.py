"""Running one tool through `guard` or an adapter, past a reviewer who may edit its arguments."""

import copy
import json
from typing import Annotated

import jsonschema
import pydantic
from pydantic import AfterValidator, Field

from hitl_client import NotApproved
from hitl_client.testing import StandIn, approve, edit

from .frameworks import LangChain, OpenAIAgents, PydanticAI

Cents = Annotated[int, Field(le=1000), AfterValidator(lambda euros: euros * 100)]


class Guard:
    """`guard` behind the frameworks' interface. Its caller validates the arguments, as they do."""

    def __init__(self, tool, calls, session, client=None):
        self.tool = pydantic.validate_call(client.guard(session=session)(tool))
        (self.args,) = calls

    def run(self):
        try:
            return [self.tool(**self.args)]
        except NotApproved as refusal:
            return [refusal.message]


class LaxOpenAIAgents(OpenAIAgents):
    """A strict schema cannot hold a dict or an extra field."""

    strict = False


WAYS = [Guard, LangChain, LaxOpenAIAgents, PydanticAI]


class Reviewer(StandIn):
    """Changes what it is shown with `change`, and holds that to the schema as the server would."""

    def __init__(self, change=lambda args: None):
        super().__init__()
        self.change = change

    def _submit(self, body):
        self.sent, self.shown, self.approved = json.dumps(body), body["args"], copy.deepcopy(body["args"])
        self.change(self.approved)
        jsonschema.Draft202012Validator(body["args_schema"]).validate(self.approved)
        self.on(body["tool"], approve() if self.approved == self.shown else edit(self.approved))
        return super()._submit(body)


def run(way, tool, args, change=lambda args: None):
    reviewer = Reviewer(change)
    (reviewer.told,) = way(tool, [args], "session", reviewer.client()).run()
    return reviewer


def recording(annotation, runs):
    def act(thing: annotation, note: str = "") -> str:
        """Act."""
        runs.append(thing)
        return "done"

    return act
