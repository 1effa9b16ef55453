"""The contract's fixed words. Where order means something, it is the order given here."""

from django.db.models import TextChoices


class Kind(TextChoices):
    ACTION = "action"
    QUESTION = "question"
    HANDOFF = "handoff"
    FLAG = "flag"
    NOTICE = "notice"


class Risk(TextChoices):
    SAFE = "safe"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"
    UNRATED = "unrated"


def gravity(risk: str) -> int:
    """Orders risks. What nobody rated may be grave, but less so than what is known to be."""
    return ("safe", "low", "medium", "unrated", "high", "critical").index(risk)


class Severity(TextChoices):
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"


SEVERITIES = Severity.values  # Django lists them anew each time


def severity_rank(severity: str) -> int:
    """Orders severities. None at all counts as the mildest."""
    return SEVERITIES.index(severity or Severity.INFO)


class Pattern(TextChoices):
    """Loosest first."""

    AUTO = "auto"
    NOTIFY = "notify"
    QUESTION = "question"
    REVIEW = "review"
    BLOCK = "block"


LETS_THROUGH = (Pattern.AUTO, Pattern.NOTIFY)
WAITS = (Pattern.QUESTION, Pattern.REVIEW)


def strictness(pattern: str) -> int:
    return _PATTERNS.index(pattern)


_PATTERNS = Pattern.values


class Status(TextChoices):
    PENDING = "pending"
    AUTO_APPROVED = "auto_approved", "Went through"
    APPROVED = "approved"
    EDITED = "edited"
    ANSWERED = "answered"
    DONE = "done"
    REJECTED = "rejected"
    BLOCKED = "blocked"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"
    CLEARED = "cleared"
    POSTED = "posted"  # a notice, from the start


class Verb(TextChoices):
    """What a person can decide."""

    APPROVE = "approve"
    EDIT = "edit"
    ANSWER = "answer"
    REJECT = "reject"
    DONE = "done"


class Verdict(TextChoices):
    """What a person thinks of something that went through by itself."""

    FINE = "fine"
    NEEDED_REVIEW = "needed_review"
