"""The work trees that a run was allowed to make, for a caller that does not list them itself."""

from reviews.inspection import Effect, Inspection
from reviews.intake.bodies import MOST_FOLDERS, Submission
from reviews.models import Request
from reviews.models.request_queries import FAILED


def with_work_trees(sent: Submission, request: Request, found: Inspection | None) -> Submission | None:
    """The post with those among its workspace's folders. None if that would change nothing."""
    workspace, effects = request.workspace, {each.effect for each in found.findings} if found else set()
    may_be_in_one = sent.session and not sent.facts and effects & {Effect.OUTSIDE, Effect.UNKNOWN}
    if not (may_be_in_one and sent.workspace and workspace):
        return None
    went_ahead = Request.objects.filter(session=sent.session, proceed=True, edited_args_json="")
    makers = went_ahead.narrowed_to(request.agent).filter(inspection_json__contains='"is_a_work_tree"')
    made = {
        workspace.locate(each.target, workspace.root)
        for maker in makers.exclude(FAILED).order_by("-id")[:MOST_FOLDERS]
        if maker.inspection and maker.workspace and maker.workspace.root == workspace.root
        for each in maker.inspection.findings
        if each.is_a_work_tree and each.is_definite
    }
    listed = sent.workspace.folders or []
    if not (new := sorted(made.difference(listed))):
        return None
    wider = sent.workspace.model_copy(update={"folders": listed + new})
    return sent.model_copy(update={"workspace": wider})
