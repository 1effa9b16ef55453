from django.db import models


class Progress(models.Model):
    """How much of the audit trail the index reflects. One row, made with the first entry."""

    recipe = models.CharField(max_length=32)  # see `terms.recipe`
    followed = models.BigIntegerField()  # every change up to this entry is in the index
    backlog = models.BigIntegerField()  # requests made up to this entry are not in it yet; 0 once all are
