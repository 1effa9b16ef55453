"""Holding answers to their schemas. Each check starts a process, so one schema carries many cases."""

import socket

import pytest

from tests.support.schemas import ZOD, Refund

UNEXPECTED = "This is not written in the way that the agent expects."
A_DATE = "Give a date as year-month-day, such as 2030-12-31."
CASES = [  # a schema, a value, and what is said of it
    *[({"multipleOf": 0.01}, value, None) for value in (19.99, 0.07, 4.35, 10**30)],
    ({"multipleOf": 0.01}, 19.995, "This must be a multiple of 0.01."),
    ({"exclusiveMinimum": 0.0}, 0, "This must be more than 0."),
    ({"pattern": r"^\p{L}+$"}, "Zoë", None),
    ({"pattern": r"^\p{L}+$"}, "R2", UNEXPECTED),
    ({"pattern": r"^[\p{Greek}\_]+\z"}, "ab", UNEXPECTED),
    ({"pattern": r"^(?<year>\d{4})[^]$"}, "2030!", None),
    ({"pattern": r"^[\w-.]+$"}, "a b", UNEXPECTED),
    ({"pattern": r"\A(?P<word>\w+)\Z"}, "Zoë", None),
    ({"pattern": r"^[[:alpha:]]+$"}, "abc", None),
    ({"pattern": r"^a$"}, "a\n", UNEXPECTED),
    ({"pattern": "("}, "a", None),
    ({"pattern": "(", "minLength": 2}, "a", "This needs at least 2 characters."),
    ({"not": {"pattern": "("}}, "a", None),
    ({"oneOf": [{"pattern": "("}, {"pattern": "a"}]}, "a", None),
    ({"patternProperties": {r"^\p{L}$": {}}, "additionalProperties": False}, {"é": 1}, None),
    ({"format": "date"}, "2030-12-31", None),
    *[({"format": "date"}, value, A_DATE) for value in ("12/31/2026", "2030-02-30", "20301231")],
    ({"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]}, "soon", A_DATE),
    ({"format": "date-time"}, "2030-12-31T10:00:00", None),
    ({"format": "time"}, "25:00", "Give a time of day, such as 14:30:00."),
    ({"format": "email"}, "a@b", "Give a mail address, such as name@example.com."),
    ({"format": "uri"}, "example.com", "Give a whole address, such as https://example.com/page."),
    ({"format": "duration"}, "PT1H30M", None),
    ({"format": "made-up"}, "a", None),
    ({"type": ["integer", "null"]}, "hunter22", "This must be a whole number or no value."),
    ({"oneOf": [{"const": "s"}, {"const": "m"}]}, "hunter22", "This must be “s” or “m”."),
    (Refund.model_json_schema()["properties"]["amount"], "-5.00", "This must be more than 0."),
]


@pytest.fixture
def complaints(as_agent, as_reviewer):
    def about(schema, answer):
        refusal = as_reviewer.decide(
            as_agent.submit(question="?", answer_schema=schema), "answer", answer=answer
        )
        return {
            error["field"].removeprefix("answer."): error["message"] for error in refusal.json()["errors"]
        }

    return about


def test_keywords_mean_what_their_generators_mean(complaints):
    schema = {"properties": {str(at): case[0] for at, case in enumerate(CASES)}}
    found = complaints(schema, {str(at): case[1] for at, case in enumerate(CASES)})
    assert [(*case[:2], found.get(str(at))) for at, case in enumerate(CASES)] == CASES


@pytest.mark.parametrize("version", ZOD)
def test_what_zod_would_refuse_is_refused_at_its_field(complaints, version):
    wrong = {"name": "R2", "price": 0, "day": "12/31/2026", "extra": 1, "pay": {"by": "card", "last4": "1"}}
    found = complaints(ZOD[version], wrong | {"note": None, "bill": {"city": "Köln", "zip": "1"}})
    assert {field for field, message in found.items() if message != "This is required."} == {
        *("name", "price", "day", "extra", "pay.last4", "bill.zip")
    }
    assert found["price"] == "This must be more than 0."


def test_a_schema_that_refers_to_itself_reads_the_same_at_every_level(complaints):
    properties = {"price": {"multipleOf": 0.01}, "word": {"pattern": r"^\w+$"}, "next": {"$ref": "#"}}
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": properties}
    assert complaints(schema, {"next": {"price": 19.99, "word": "Zoë"}}) == {"next.word": UNEXPECTED}


def test_a_reference_that_goes_in_a_circle_costs_only_its_own_check(complaints):
    assert complaints({"$ref": "#", "required": ["a"]}, {}) == {"a": "This is required."}


def test_no_reference_is_fetched_even_where_it_was_overlooked_at_the_door(complaints, tmp_path):
    (tmp_path / "schema.json").write_text('{"type": "null"}')
    with socket.create_server(("127.0.0.1", 0)) as listener:
        addresses = f"http://127.0.0.1:{listener.getsockname()[1]}/", (tmp_path / "schema.json").as_uri()
        hidden = {"allOf": [{"$ref": address} for address in addresses], "required": ["a"]}
        assert complaints({"$ref": "#/x", "x": hidden}, {}) == {"a": "This is required."}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
