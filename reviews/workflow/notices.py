"""Notices: an agent tells people something, and nothing waits."""

from audit.db.writing import write_transaction
from reviews.access import Principal
from reviews.intake.notices import AgentNotice, draft_notice
from reviews.models import Request
from reviews.workflow.limits import spend_post
from reviews.workflow.submitting import store_new


def post_notice(by: Principal, notice: AgentNotice) -> Request:
    """Store and audit it, and owe it to the destinations. Each of them throttles repeats by itself."""
    request = draft_notice(by.agent, notice)
    with write_transaction():
        spend_post(by.agent)
        store_new(request)
    return request
