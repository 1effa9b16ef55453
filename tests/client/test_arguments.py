"""Whatever will run is shown, and whatever is left alone arrives as it was: in `guard` and every adapter."""

import copy
import dataclasses
import enum
import json
import uuid
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

import jsonschema
import pydantic
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from langchain_core.tools import BaseTool
from langgraph.prebuilt import InjectedState
from pydantic import AfterValidator, AliasChoices, AliasPath, BaseModel, Field, SecretBytes, SecretStr

from hitl_client import NotApproved
from hitl_client.testing import StandIn, approve, edit

from .desk import in_background
from .frameworks import LangChain, LangChainAsync, OpenAIAgents, PydanticAI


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


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


Cents = Annotated[int, Field(le=1000), AfterValidator(lambda euros: euros * 100)]


@dataclasses.dataclass
class Stop:
    city: str
    nights: int

    def __post_init__(self):
        self.nights += 1


@pydantic.dataclasses.dataclass(frozen=True)
class Parcel:
    grams: Annotated[Cents, Field(alias="weight")]
    door_code: SecretStr


class Line(BaseModel, frozen=True):
    sku: str = Field(validation_alias=AliasChoices("article", "sku"), serialization_alias="SKU")
    price: Cents


class Order(BaseModel, extra="allow"):
    to: str = Field(validation_alias="recipient")
    city: str = Field("Oslo", validation_alias=AliasPath("address", "city"))
    bcc: str = Field("audit@example.com", exclude=True)
    iban: Annotated[str, pydantic.PlainSerializer(lambda _: "hidden")]
    customer: Annotated[str, AfterValidator(lambda name: f"c-{name}")]
    motto: SecretStr = Field(min_length=12)
    seal: SecretBytes
    blob: pydantic.Base64Bytes
    total: Decimal
    due: datetime
    grace: timedelta = timedelta(days=2)
    speed: Speed
    tags: set[str]
    stock: dict[int, Cents]
    lines: list[Line]
    stop: Stop
    parcel: Parcel
    reference: uuid.UUID = Field(default_factory=uuid.uuid4)

    @pydantic.computed_field
    def count(self) -> int:
        return len(self.lines)


def as_it_runs(order):
    """Each value that the tool can read, by its place in what the reviewer sees."""
    plain = ("city", "bcc", "iban", "customer", "total", "due", "grace", "speed", "tags", "reference", "blob")
    return {
        **{(name,): getattr(order, name) for name in (*plain, "gift")},
        ("recipient",): order.to,
        ("motto",): order.motto.get_secret_value(),
        ("seal",): order.seal.get_secret_value(),
        **{("stock", str(shelf)): each for shelf, each in order.stock.items()},
        **{("lines", n, "article"): each.sku for n, each in enumerate(order.lines)},
        **{("lines", n, "price"): each.price for n, each in enumerate(order.lines)},
        ("stop", "city"): order.stop.city,
        ("stop", "nights"): order.stop.nights,
        ("parcel", "weight"): order.parcel.grams,
        ("parcel", "door_code"): order.parcel.door_code.get_secret_value(),
    }


WORDS = st.text("abcé -'\"\n", min_size=1, max_size=6)
EUROS = st.integers(1, 1000)
SECRETS = {("motto",): "tiger-tiger-77", ("seal",): "wax-and-ribbon", ("parcel", "door_code"): "knock-twice"}
ORDERS = st.fixed_dictionaries(
    {
        **dict.fromkeys(("recipient", "iban", "customer", "gift"), WORDS),
        "motto": st.just(SECRETS["motto",]),
        "seal": st.just(SECRETS["seal",]),
        "blob": st.sampled_from(["aGVsbG8=", "//79"]),
        "total": st.sampled_from(["19.990", 7, 0.1]),
        "due": st.sampled_from(["2026-01-02T03:04:05", "2026-01-02T03:04:05+02:00"]),
        "speed": st.just("slow"),
        "tags": st.lists(WORDS, max_size=3),
        "stock": st.fixed_dictionaries({"1": EUROS, "2": EUROS}),
        "lines": st.lists(st.fixed_dictionaries({"sku": WORDS, "price": EUROS}), min_size=2, max_size=3),
        "stop": st.fixed_dictionaries({"city": WORDS, "nights": EUROS}),
        "parcel": st.fixed_dictionaries({"weight": EUROS, "door_code": st.just("knock-twice")}),
    }
)
# What a reviewer types at a place, and what the tool must then read there.
TYPED = {
    **{(name,): ("typed", "typed") for name in ("recipient", "city", "bcc", "iban", "customer", "gift")},
    ("motto",): ("a-brand-new-motto", "a-brand-new-motto"),
    ("seal",): ("glue", b"glue"),
    ("total",): ("2.50", Decimal("2.50")),
    ("due",): ("2027-01-01T00:00:00Z", datetime.fromisoformat("2027-01-01T00:00:00Z")),
    ("grace",): ("P9D", timedelta(days=9)),
    ("speed",): ("fast", Speed.FAST),
    ("tags",): (["x", "y"], {"x", "y"}),
    ("stock", "2"): (7, 7),
    ("lines", 0, "article"): ("typed", "typed"),
    ("lines", 1, "price"): (7, 7),
    ("stop", "city"): ("typed", "typed"),
    ("stop", "nights"): (2000, 2000),
    ("parcel", "weight"): (7, 7),
}


def at(data, place):
    return at(data[place[0]], place[1:]) if place else data


@pytest.mark.parametrize("way", WAYS)
@settings(max_examples=15, derandomize=True, database=None, deadline=None, phases=[Phase.generate])
@given(sent=ORDERS, places=st.sets(st.sampled_from(list(TYPED)), max_size=4), note=st.sampled_from(["", "x"]))
def test_what_is_shown_runs_and_an_edit_changes_only_its_place(way, sent, places, note):
    def change(args):
        args["note"] = note
        for place in places:
            at(args["thing"], place[:-1])[place[-1]] = TYPED[place][0]

    runs = []
    reviewer = run(way, recording(Order, runs), {"thing": sent}, change)

    assert runs, reviewer.told
    shown, ran = reviewer.shown["thing"], as_it_runs(runs[0])
    untouched = as_it_runs(Order.model_validate({**sent, "reference": shown["reference"]}))
    assert ran == untouched | {place: TYPED[place][1] for place in places}
    assert all(type(ran[place]) is type(untouched[place]) for place in ran)
    for place, value in untouched.items():
        if type(value) in (str, int) and place not in SECRETS:
            assert at(shown, place) == value
    assert not [secret for secret in SECRETS.values() if secret in reviewer.sent]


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
