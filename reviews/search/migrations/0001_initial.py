from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

_STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE search_index USING fts5(terms, request UNINDEXED, tokenize=ascii, detail=none, columnsize=0)"
    ],
    "postgresql": [
        "CREATE TABLE search_index (number bigint PRIMARY KEY, request uuid NOT NULL, terms tsvector NOT NULL)",
        # Every search would read the whole list of pending insertions, many times over.
        "CREATE INDEX search_index_by_term ON search_index USING gin (terms) WITH (fastupdate = off)",
    ],
}


def create_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in _STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


def drop_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP TABLE search_index")


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Progress",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("recipe", models.CharField(max_length=32)),
                ("followed", models.BigIntegerField()),
                ("backlog", models.BigIntegerField()),
            ],
        ),
        migrations.RunPython(create_index, drop_index),
    ]
