"""Whatever will run is shown, and whatever is left alone arrives as it was: in `guard` and every adapter."""

import json
import uuid
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

import jsonschema
import pydantic
import pytest
from langchain_core.tools import BaseTool
from langgraph.prebuilt import InjectedState
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from hitl_client.testing import StandIn, approve, edit

from .desk import in_background
from .frameworks import LangChain, LangChainAsync, OpenAIAgents, PydanticAI
from .guarded_tools import WAYS, Cents, LaxOpenAIAgents, Reviewer, recording, run


@pytest.mark.parametrize("way", [*WAYS, LangChainAsync])
def test_a_secret_under_an_innocent_name_is_seen_by_nobody_and_survives_an_edit(way, client, desk, server):
    def send(to: str, motto: SecretStr, text: str, urgent: bool = True) -> str:
        """Send."""
        return f"{to} {motto.get_secret_value()} {text} {urgent}"

    args = {"to": "ada", "motto": "tiger77tiger", "text": "Say tiger77tiger"}
    waiting = in_background(way(send, [args], uuid.uuid4().hex, client).run)
    seen = server.api("reviewer").get(f"requests/{desk.next()['id']}")
    assert "tiger77tiger" not in seen.text
    assert (seen.json()["args"]["motto"], seen.json()["args"]["urgent"]) == ("[secret:1]", True)
    desk.decide("edit", args={**seen.json()["args"], "to": "lin"})

    assert waiting()[0].endswith("lin tiger77tiger Say tiger77tiger True")


@pytest.mark.parametrize("way", [OpenAIAgents, PydanticAI])
def test_a_parameter_with_an_alias_and_a_conversion_can_be_left_alone_or_edited(way):
    def pay(to: Annotated[str, Field(validation_alias="recipient")], amount: Cents) -> str:
        """Pay."""
        return f"{to} {amount}"

    for change, ran in [({"recipient": "lin"}, "lin 4800"), ({"amount": 500}, "ada 500")]:
        reviewer = run(way, pay, {"recipient": "ada", "amount": 48}, lambda args: args.update(change))  # noqa: B023
        assert reviewer.shown == {"recipient": "ada", "amount": 4800}
        assert reviewer.told.endswith(ran)


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int


class Dog(BaseModel):
    kind: Literal["dog"]
    born: date


class Span(BaseModel):
    start: date
    end: date | None = None
    country: Annotated[str, AfterValidator(str.upper)] = "NO"

    @pydantic.model_validator(mode="after")
    def is_in_order(self):
        assert self.end is None or self.start <= self.end, "it ends before it starts"
        return self


class Tree(BaseModel):
    size: Cents
    branches: list["Tree"] = []


Sorted = Annotated[list[str], AfterValidator(sorted)]
Pet = Annotated[Cat | Dog, Field(discriminator="kind")]
Prices = pydantic.RootModel[list[Cents]]
JANUARY = {"start": "2026-01-01", "end": "2026-01-31"}
MARCH = {"start": "2026-03-01", "end": "2026-03-31", "country": "se"}
LEAF = Tree.model_construct(size=7, branches=[])


@pytest.mark.parametrize("way", [LangChain, OpenAIAgents, PydanticAI])
@pytest.mark.parametrize(
    ("annotation", "sent", "typed", "ran"),
    [
        (list[SecretStr], ["first", "second"], ["[secret:2]"], [SecretStr("second")]),
        (Sorted, ["b", "c"], ["b", "a"], ["b", "a"]),
        (Span, JANUARY, MARCH, Span(**MARCH)),
        (Span, {"start": "2026-01-01"}, JANUARY, Span(**JANUARY)),
        (Span | None, None, JANUARY, Span(**JANUARY)),
        (
            Pet,
            {"kind": "cat", "lives": 9},
            {"kind": "dog", "born": "2026-01-01"},
            Dog(kind="dog", born="2026-01-01"),
        ),
        (Prices, [1, 2], [100, 7, 8], Prices.model_construct([100, 7, 8])),
        (
            Tree,
            {"size": 1, "branches": [{"size": 2}]},
            {"size": 100, "branches": [{"size": 7, "branches": []}]},
            Tree.model_construct(size=100, branches=[LEAF]),
        ),
        (Span, JANUARY, {**JANUARY, "start": "2026-02-02"}, "ends before it starts"),
        (Span, JANUARY, {**JANUARY, "ende": "2026-02-02"}, "ende"),
        (SecretStr, "first", "[secret:1]!", "not changed in part"),
    ],
)
def test_an_edit_arrives_as_it_was_meant_or_not_at_all(way, annotation, sent, typed, ran):
    runs = []
    tool = recording(annotation, runs)
    reviewer = StandIn(edit({"thing": typed, "note": ""}))

    (told,) = way(tool, [{"thing": sent}], "session", reviewer.client()).run()

    assert (runs == [] and ran in told) if isinstance(ran, str) else runs == [ran]


@pytest.mark.parametrize("way", [LangChain, LaxOpenAIAgents, PydanticAI])
def test_an_edit_is_still_held_to_the_limits_that_the_shown_values_meet(way):
    def look(depth: Annotated[int, Field(le=5)] = 2, motto: SecretStr = None) -> str:
        """Look."""

    schema = json.loads(run(way, look, {}).sent)["args_schema"]

    fits = jsonschema.Draft202012Validator(schema).is_valid
    assert [fits({"depth": depth, "motto": None}) for depth in (5, 6)] == [True, False]


def test_a_decimal_that_the_model_wrote_as_a_number_stays_one_for_the_rules():
    runs = []
    reviewer = run(LangChain, recording(Decimal, runs), {"thing": 19.99}, lambda args: args.update(note="x"))

    assert (reviewer.shown["thing"], runs) == (19.99, [Decimal("19.99")])


@pytest.mark.parametrize("way", [LangChain, OpenAIAgents])
def test_arguments_that_the_tool_would_refuse_interrupt_nobody(way):
    reviewer = StandIn()

    (told,) = way(recording(int, []), [{"thing": "many"}], "session", reviewer.client()).run()

    assert ("thing: Input should be a valid integer" in told, reviewer.requests) == (True, [])


def test_a_langchain_tool_keeps_its_own_state_and_what_is_injected():
    class Input(BaseModel):
        step: Cents = Field(alias="by")
        state: Annotated[dict[str, Any], InjectedState]

    class Counter(BaseTool):
        name: str = "count"
        description: str = "Count."
        args_schema: Any = Input
        total: int = 0

        def _run(self, step, state):
            self.total += step
            return state["messages"][0].text

    counter = Counter()
    reviewer = run(LangChain, counter, {"step": 2})

    assert (reviewer.shown, reviewer.told, counter.total) == ({"step": 200}, "Go", 200)


class Point(NamedTuple):
    x: Decimal
    y: Decimal


class Account(BaseModel, arbitrary_types_allowed=True):
    name: str
    desk: StandIn = Field(exclude=True)
    _row: int = 0
    _initial: str

    def model_post_init(self, _):
        self._initial = self.name[0]


def test_guard_keeps_the_very_objects_and_the_private_state_that_were_left_alone():
    account, point = Account(name="ada", desk=StandIn()), Point(Decimal(1), Decimal(2))
    account._row = 7

    def change(args):
        args["account"]["name"], args["point"][1], args["data"] = "lin", "3", "base64:/w=="

    reviewer = Reviewer(change)
    guarded = reviewer.client().guard(tool="move")(lambda account, point, data: (account, point, data))
    ran, moved, data = guarded(account, point, b"\xfe")

    assert reviewer.shown["account"] == {"name": "ada", "desk": "<StandIn>"}
    assert (ran.name, ran.desk is account.desk, ran._row, ran._initial) == ("lin", True, 7, "l")
    assert (account.name, moved, moved.y, data) == ("ada", (1, 3), Decimal(3), b"\xff")


def test_a_secret_stays_out_of_the_report_of_a_failure():
    def sign_in(motto):
        raise ValueError(f"{motto.get_secret_value()} is wrong")

    reviewer = StandIn(approve())
    with pytest.raises(ValueError, match="tiger"):
        reviewer.client().guard()(sign_in)(SecretStr("tiger"))

    assert reviewer.requests[0].outcome["detail"] == "ValueError: [secret:1] is wrong"


def test_two_keys_that_read_the_same_cannot_hide_a_value():
    with pytest.raises(TypeError, match="read the same"):
        StandIn().client().guard(tool="pay")(lambda by_id: None)({1: 5, "1": 5000})


def test_removing_one_item_and_editing_the_next_keeps_the_right_ones_unseen_state():
    class Item(BaseModel):
        name: str
        amount: int
        _account: str = ""

    items = [Item(name="a", amount=1), Item(name="b", amount=2)]
    for item in items:
        item._account = f"account-{item.name}"
    reviewer = StandIn(edit({"items": [{"name": "b", "amount": 5}]}))

    @reviewer.client().guard()
    def pay(items):
        return [(item.name, item.amount, item._account) for item in items]

    assert pay(items) == [("b", 5, "account-b")]
