import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("learning", "0001_initial"),
        ("reviews", "0003_second_release"),
    ]

    operations = [
        migrations.CreateModel(
            name="Stretch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hours", models.PositiveSmallIntegerField()),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("as_of", models.BigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="progress",
            name="sort",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.CreateModel(
            name="LeftOpen",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("request", models.UUIDField()),
                (
                    "stretch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="learning.stretch"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Subtotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField()),
                ("group", models.CharField(blank=True, max_length=150)),
                ("kind", models.CharField(max_length=16)),
                ("got", models.CharField(max_length=16)),
                ("decider", models.TextField(blank=True)),
                ("learned", models.CharField(blank=True, max_length=64)),
                ("spot_check", models.BooleanField()),
                ("asked_tool", models.CharField(blank=True, max_length=255)),
                ("asked_sort", models.CharField(blank=True, max_length=255)),
                ("requests", models.PositiveIntegerField()),
                ("approved", models.PositiveIntegerField()),
                ("edited", models.PositiveIntegerField()),
                ("rejected", models.PositiveIntegerField()),
                ("expired", models.PositiveIntegerField()),
                ("saved", models.PositiveIntegerField()),
                ("failed", models.PositiveIntegerField()),
                ("needed_review", models.PositiveIntegerField()),
                ("fit_for_a_rule", models.PositiveIntegerField()),
                ("waits", models.TextField(blank=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="reviews.agent",
                    ),
                ),
                (
                    "stretch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="learning.stretch"
                    ),
                ),
            ],
        ),
    ]
