from django.urls import path

from labeler.api import route
from labeler.teamwork.api import approval as approval_api
from labeler.teamwork.api import assignments as work_api
from labeler.teamwork.api import inbox as inbox_api
from labeler.teamwork.api import report as report_api
from labeler.teamwork.api import threads as threads_api
from labeler.teamwork.pages import approval, assignments, inbox, my_work, report, threads

project_pages = [
    path("my-work/", my_work.my_work, name="my-work"),
    path("my-work/<int:assignment_id>/", my_work.review_assignment, name="review-assignment"),
    path("my-work/returned/", my_work.review_returned, name="review-returned"),
    path("my-work/approve/", my_work.approve, name="approve"),
    path("assignments/", assignments.assignments, name="assignments"),
    path("assignments/new/", assignments.assign, name="assign"),
    path("assignments/<int:assignment_id>/", assignments.assignment, name="assignment"),
    path("assignments/<int:assignment_id>/end/", assignments.end_assignment, name="end-assignment"),
    path("approval/", approval.approval, name="approval"),
    path("approval/<int:rule_id>/delete/", approval.delete_rule, name="delete-approval-rule"),
    path("approval/all/", approval.approve_all, name="approve-all"),
    path("threads/", threads.threads, name="threads"),
    path("threads/<int:thread_id>/", threads.thread, name="thread"),
    path("inbox/", inbox.inbox, name="inbox"),
    path("inbox/<int:notice_id>/", inbox.open_notice, name="open-notice"),
    path("work-report/", report.report, name="work-report"),
]
project_api = [
    route("assignments/", work_api.list_assignments, work_api.add_assignment, name="api-assignments"),
    route(
        "assignments/<int:assignment_id>/", work_api.get_assignment, work_api.change_assignment, name="api-assignment"
    ),
    route("assignments/<int:assignment_id>/end/", work_api.end_assignment, name="api-end-assignment"),
    route("assignments/<int:assignment_id>/next/", work_api.lease_assigned, name="api-next-assigned"),
    route("my-work/", work_api.get_my_work, name="api-my-work"),
    route("returned/next/", work_api.lease_returned, name="api-next-returned"),
    route("approvals/all/", approval_api.approve_all, name="api-approve-all"),
    route("approvals/next/", work_api.lease_to_approve, name="api-next-approval"),
    route(
        "approval-rules/", approval_api.list_approval_rules, approval_api.set_approval_rule, name="api-approval-rules"
    ),
    route("approval-rules/<int:rule_id>/", approval_api.delete_approval_rule, name="api-approval-rule"),
    route("threads/", threads_api.list_threads, threads_api.start_thread, name="api-threads"),
    route("threads/<int:thread_id>/", threads_api.get_thread, threads_api.change_thread, name="api-thread"),
    route("threads/<int:thread_id>/comments/", threads_api.add_comment, name="api-comments"),
    route("inbox/", inbox_api.list_notices, name="api-inbox"),
    route("inbox/read/", inbox_api.read_notices, name="api-read-inbox"),
    route("work-report/", report_api.get_work_report, name="api-work-report"),
    route("work-report/csv/", report_api.get_work_csv, name="api-work-csv"),
]
lease_api = [route("ask/", threads_api.ask_about_lease, name="api-ask")]
