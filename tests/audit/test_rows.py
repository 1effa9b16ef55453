"""`audit.db.rows` leans on Django's inner workings, so it is held to the ORM, on both databases."""

from datetime import UTC, datetime

import pytest
from django.db import IntegrityError, transaction

from audit.db import rows
from reviews.models import Decision, Request

AWKWARD = "tab\t, line\n, \\N, \\., 100%s, 'quotes' and 😀"
MOMENT = datetime(2026, 3, 29, 1, 30, 0, 123456, tzinfo=UTC)


def stored(instance):
    return {field.attname: getattr(instance, field.attname) for field in instance._meta.concrete_fields}


@pytest.fixture
def make(agent):
    def make(**values):
        given = {"agent_id": agent.pk, "kind": "action", "status": "pending", "created_at": MOMENT}
        required = {"urgency": 1, "policy_version": 0, "claim_within": 60}
        return rows.new(Request, **given | required | values)

    return make


def test_a_new_row_has_the_models_defaults_and_makes_its_own_id(make):
    one, other = make(), make()
    given = {name: getattr(one, name) for name in ("id", "agent_id", "kind", "status", "created_at")}
    assert stored(one) == stored(Request(**given, urgency=1, policy_version=0, claim_within=60))
    assert one.id != other.id
    assert one._state.adding


@pytest.mark.parametrize("count", [1, 4, 5], ids=["one", "one statement", "in bulk"])
def test_what_is_inserted_reads_the_same_through_the_orm_and_back(make, count):
    made = [
        make(why=AWKWARD, spot_check=bool(n % 2), expires_at=MOMENT if n % 2 else None) for n in range(count)
    ]
    rows.insert(made)
    expected = [stored(each) for each in made]
    assert [stored(each) for each in Request.objects.order_by("id")] == expected
    selected = rows.select(Request, "WHERE why = %s ORDER BY id", [AWKWARD])
    assert [stored(each) for each in selected] == expected
    assert [type(value) for value in stored(selected[0]).values()] == [
        type(value) for value in expected[0].values()
    ]
    assert not any(each._state.adding for each in (*made, *selected))


@pytest.mark.parametrize("count", [1, 5])
def test_a_broken_constraint_is_djangos_error(make, count):
    request = make()
    rows.insert([request])
    with pytest.raises(IntegrityError), transaction.atomic():
        rows.insert([make(id=request.id) for _ in range(count)])


def test_the_database_numbers_a_row_that_has_no_key_of_its_own(make):
    request = make()
    rows.insert([request])
    rows.insert([rows.new(Decision, request_id=request.id, status="approved", at=MOMENT)])
    assert Decision.objects.get().request == request


def test_a_field_that_was_left_out_is_fetched_when_it_is_used(make, django_assert_num_queries):
    rows.insert([make(args_json='{"a":1}')])
    [found] = rows.select(Request, "", without=("args_json",))
    assert found.get_deferred_fields() == {"args_json"}
    with django_assert_num_queries(1):
        assert found.args_json == '{"a":1}'


def test_an_update_changes_only_the_rows_that_still_meet_its_condition(make):
    waiting, closed, other = requests = [make(), make(decided_at=MOMENT, status="expired"), make()]
    rows.insert(requests)
    changes = {"status": "approved", "decided_at": MOMENT}
    assert rows.update([waiting, closed], changes, where="decided_at IS NULL") == 1
    waiting.why = "kept"
    for each in requests:
        rows.refresh(each, without=("why",))
    assert [each.status for each in (waiting, closed, other)] == ["approved", "expired", "pending"]
    assert (waiting.decided_at, waiting.why) == (MOMENT, "kept")


def test_rows_by_key_come_in_the_order_asked_without_the_missing(make):
    first, second, never_stored = make(), make(), make()
    rows.insert([first, second])
    assert rows.with_keys(Request, [second.id, never_stored.id, first.id]) == [second, first]
    assert rows.with_keys(Request, []) == []
