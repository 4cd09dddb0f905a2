from labeler.teamwork.models import Notice

RULES = {
    "viewer": "threads GET, thread GET, inbox GET, inbox, open-notice GET, api-threads GET, api-thread GET, "
    "api-inbox GET, api-read-inbox",
    "reviewer": "my-work GET, review-assignment GET, review-returned GET, approve GET, thread, work-report GET, "
    "api-my-work GET, api-next-assigned, api-next-returned, api-next-approval, api-threads, api-thread PATCH, "
    "api-comments, api-ask, api-work-report GET, api-work-csv GET",
    "lead": "assignments GET, assign GET, assign, assignment GET, assignment, end-assignment, approval GET, approval, "
    "delete-approval-rule, api-assignments GET, api-assignments, api-assignment GET, api-assignment PATCH, "
    "api-end-assignment, api-approval-rules GET, api-approval-rules, api-approval-rule DELETE, "
    "approve-all, api-approve-all",
}
BODIES = {"api-thread": {"is_resolved": True}, "api-comments": {"text": "Yes"}}


def furnish(project, user, values):
    thread = project.images.get(pk=values["image_id"]).threads.create(name="a.png", user=user)
    thread.comments.create(user=user, text="Is this a cat?")
    return {
        "assignment_id": project.assignments.create(name="Monday", user=user).pk,
        "rule_id": project.approval_rules.create(share=0).pk,
        "thread_id": thread.pk,
        "notice_id": project.notices.create(user=user, sender=user, kind=Notice.Kind.COMMENT, thread=thread).pk,
    }
