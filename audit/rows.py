"""Reading and inserting whole rows, for the few statements that every API call makes.

The ORM builds a statement anew each time, which for a wide row takes ten times as long as running it.
These build theirs once, from the model's own fields. Everywhere else, use the ORM.
"""

from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import AutoField, CharField, Field, IntegerField, Model, TextField

M = TypeVar("M", bound=Model)


def select(model: type[M], clauses: str, parameters: Sequence[Any] = ()) -> list[M]:
    """`clauses` is constant SQL that follows `FROM table`. Values go in `parameters`."""
    database = connections[DEFAULT_DB_ALIAS]
    statement, names, converters = _reading(model)
    with database.cursor() as cursor:
        cursor.execute(f"{statement} {clauses}", list(parameters))
        rows = list(map(list, cursor.fetchall()))
    for row in rows:
        for index, column, convert in converters:
            row[index] = convert(row[index], column, database)
    return [model.from_db(DEFAULT_DB_ALIAS, names, row) for row in rows]


def insert(instances: Sequence[Model]) -> None:
    """Like `bulk_create`, except that a key which the database makes is not read back."""
    if not instances:
        return
    database = connections[DEFAULT_DB_ALIAS]
    statement, values_of, adapted = _writing(type(instances[0]))
    rows = [list(values_of(instance)) for instance in instances]
    for instance, row in zip(instances, rows, strict=True):
        instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
        for index, field in adapted:
            row[index] = field.get_db_prep_save(row[index], database)
    with database.cursor() as cursor:
        cursor.executemany(statement, rows)


def _columns(fields: Sequence["Field[Any, Any]"]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


@cache
def _reading(model: type[Model]) -> tuple[str, list[str], list[Any]]:
    database, fields, table = connections[DEFAULT_DB_ALIAS], model._meta.concrete_fields, model._meta.db_table
    converters = [
        (index, column, convert)
        for index, column in enumerate(field.get_col(table) for field in fields)
        for convert in (*database.ops.get_db_converters(column), *column.get_db_converters(database))
    ]
    return f'SELECT {_columns(fields)} FROM "{table}"', [field.attname for field in fields], converters


@cache
def _writing(model: type[Model]) -> tuple[str, "attrgetter[Any]", list[tuple[int, Any]]]:
    fields = [field for field in model._meta.concrete_fields if not isinstance(field, AutoField)]
    slots = ", ".join(["%s"] * len(fields))
    as_they_are = (CharField, TextField, IntegerField)
    return (
        f'INSERT INTO "{model._meta.db_table}" ({_columns(fields)}) VALUES ({slots})',
        attrgetter(*(field.attname for field in fields)),
        [(index, field) for index, field in enumerate(fields) if not isinstance(field, as_they_are)],
    )
