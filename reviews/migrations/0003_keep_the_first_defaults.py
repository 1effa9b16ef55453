from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def keep_the_first_defaults(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """An installation that is in use must treat calls as before. An empty one stays empty, for a restore."""
    versions = apps.get_model("reviews", "PolicyVersion").objects
    if versions.exists() or any(
        apps.get_model(name).objects.exists() for name in ("reviews.Agent", "auth.User")
    ):
        versions.get_or_create(number=0, defaults={"author": "upgrade", "document": "{}"})


class Migration(migrations.Migration):
    dependencies = [("reviews", "0002_append_only")]
    operations = [migrations.RunPython(keep_the_first_defaults, migrations.RunPython.noop)]
