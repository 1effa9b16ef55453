import asyncio
import enum
import threading
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Literal

import pydantic
import pytest

from hitl_client import Client, NotApproved

from .desk import in_background


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclass
class Address:
    city: str


class Customer(pydantic.BaseModel):
    name: str


@pytest.fixture
def runs():
    return []


@pytest.fixture
def refund(client, runs):
    @client.guard(risk="high", summary=lambda order, *_, **__: f"Refund {order}")
    def refund(
        order: str, amount: int = 1, how: Literal["card", "cash"] = "card", notes: list[str] | None = None
    ):
        runs.append((order, amount, how, notes))
        return "refunded"

    return refund


def test_it_shows_the_defaults_too_then_claims_runs_and_reports(refund, runs, desk):
    waiting = in_background(refund, "A1", amount=480)
    request = desk.next()
    assert (request["tool"], request["summary"], runs) == ("refund", "Refund A1", [])
    assert request["args"] == {"order": "A1", "amount": 480, "how": "card", "notes": None}
    desk.decide("approve")

    assert (waiting(), runs) == ("refunded", [("A1", 480, "card", None)])
    assert (desk.only()["claimed"], desk.only()["outcome"]["ok"]) == (True, True)


def test_only_an_edit_that_fits_the_signature_is_taken_and_run(refund, runs, desk):
    waiting = in_background(refund, "A1", 480)
    args = desk.next()["args"]
    for unfit in (
        {"order": "A1"},
        *({**args, **each} for each in ({"amount": "5"}, {"how": "gold"}, {"notes": [1]}, {"x": 1})),
    ):
        with pytest.raises(AssertionError, match="invalid"):
            desk.decide("edit", args=unfit)
    desk.decide("edit", args={**args, "amount": 50, "notes": ["partial"]})

    waiting()
    assert runs == [("A1", 50, "card", ["partial"])]


@pytest.mark.parametrize(
    ("decision", "fields", "reason"),
    [("reject", {"comment": "No."}, "rejected"), ("done", {"answer": "No."}, "done")],
)
def test_without_a_yes_it_raises_with_the_message_for_the_model(refund, runs, desk, decision, fields, reason):
    waiting = in_background(refund, "A1")
    message = desk.decide(decision, **fields)["message"]

    with pytest.raises(NotApproved) as refusal:
        waiting()
    assert (refusal.value.reason, refusal.value.message, str(refusal.value), runs) == (
        reason,
        message,
        message,
        [],
    )


def test_edited_values_come_back_as_the_types_that_went_out(client, desk):
    @client.guard()
    def ship(price, /, day, *stops, speed, label, to, customer, **extra):
        return price, day, stops, speed, label, to, customer, extra

    named = {"speed": Speed.SLOW, "label": Path("a"), "to": Address("Oslo"), "customer": Customer(name="Ada")}
    waiting = in_background(ship, Decimal("1.10"), date(2026, 1, 1), Path("x"), **named, gift=False)
    edit = {"price": "2.50", "day": "2026-02-02", "stops": ["y", "z"], "speed": "fast", "label": "b"}
    desk.decide("edit", args={**edit, "to": {"city": "Rome"}, "customer": {"name": "Lin"}, "gift": True})

    assert waiting() == (
        *(Decimal("2.50"), date(2026, 2, 2), (Path("y"), Path("z")), Speed.FAST, Path("b")),
        *(Address("Rome"), Customer(name="Lin"), {"gift": True}),
    )


def test_an_edit_that_cannot_be_rebuilt_does_not_run(client, desk):
    waiting = in_background(client.guard(tool="book")(lambda day: pytest.fail("it ran")), date(2026, 1, 1))
    desk.decide("edit", args={"day": "tomorrow"})

    with pytest.raises(NotApproved, match="`day`"):
        waiting()
    assert desk.only()["outcome"]["ok"] is False


def test_an_argument_changed_during_the_wait_runs_as_it_was_approved(client, desk):
    tables = ["scratch"]
    waiting = in_background(client.guard(tool="drop")(lambda tables: tables), tables)
    request = desk.next()
    tables.append("customers")
    desk.decide("approve", request)

    assert waiting() == ["scratch"]


@pytest.mark.parametrize(
    ("change", "decision", "told"),
    [
        ({2: 9}, {"decision": "approve"}, "changed after it was sent"),
        ({}, {"decision": "edit", "args": {"by_id": {"1": 9}}}, "cannot be edited"),
    ],
)
def test_one_that_json_cannot_hold_runs_untouched_or_not_at_all(client, desk, change, decision, told):
    by_id = {1: 5}
    waiting = in_background(client.guard(tool="pay")(lambda by_id: pytest.fail("it ran")), by_id)
    request = desk.next()
    by_id.update(change)
    desk.decide(request=request, **decision)

    with pytest.raises(NotApproved, match=told):
        waiting()


def test_an_async_method_keeps_self_and_excluded_arguments_to_itself(client, desk):
    class Shop:
        @client.guard(risk="safe", exclude=["lock"])
        async def close(self, lock, day: "NotImportedHere"):  # noqa: F821
            return self, lock, day

    shop, lock = Shop(), threading.Lock()

    assert asyncio.run(shop.close(lock, "monday")) == (shop, lock, "monday")
    assert desk.only()["args"] == {"day": "monday"}


def test_a_failure_is_reported_and_raised(client, desk):
    with pytest.raises(ZeroDivisionError):
        client.guard(risk="safe", tool="divide")(lambda: 1 / 0)()

    assert desk.only()["outcome"]["ok"] is False
    assert "ZeroDivisionError" in desk.only()["outcome"]["detail"]


def test_what_cannot_be_shown_is_not_asked_and_not_run(client, desk):
    guarded = client.guard(risk="safe", tool="use")(lambda thing: pytest.fail("it ran"))

    with pytest.raises(TypeError, match=r"`thing`.*`exclude`"):
        guarded(object())
    with pytest.raises(NotApproved, match="JSON"):
        guarded(float("nan"))
    assert desk.requests() == []


def test_a_wrong_token_is_not_a_yes(desk):
    with pytest.raises(NotApproved) as refusal:
        Client(token="wrong").guard(risk="safe", tool="pay")(lambda: pytest.fail("it ran"))()
    assert refusal.value.reason == "unauthorized"


def test_mistakes_in_decorating_are_caught_at_once(client):
    with pytest.raises(TypeError, match="generator"):
        client.guard()(lambda: (yield))
    with pytest.raises(TypeError, match="does not take: conn"):
        client.guard(exclude="conn")(lambda connection: None)
