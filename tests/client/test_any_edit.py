"""For any edit of an order with every kind of field, only the edited places change."""

import dataclasses
import enum
import uuid
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated

import pydantic
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pydantic import AfterValidator, AliasChoices, AliasPath, BaseModel, Field, SecretBytes, SecretStr

from .guarded_tools import WAYS, Cents, recording, run


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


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
