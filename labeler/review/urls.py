from django.urls import path

from labeler.api import route
from labeler.review.api import annotations, leases
from labeler.review.api import disputes as disputes_api
from labeler.review.api import grid as grid_api
from labeler.review.api import history as history_api
from labeler.review.api import queues as queues_api
from labeler.review.pages import crops, disputes, editor, grid, history, queues

project_pages = [
    path("images/<int:image_id>/", editor.edit_image, name="edit-image"),
    path("images/<int:image_id>/history/", history.history, name="history"),
    path("images/<int:image_id>/restore/", history.restore, name="restore"),
    path("review/", editor.review, name="review"),
    path("grid/", grid.grid, name="grid"),
    path("grid/crop/", crops.crop, name="grid-crop"),
    path("grid/next/", grid.next_sheet, name="grid-next"),
    path("queues/", queues.queues, name="queues"),
    path("queues/new/", queues.save_queue, name="save-queue"),
    path("queues/unskip/", queues.unskip, name="unskip"),
    path("queues/<int:queue_id>/delete/", queues.delete_queue, name="delete-queue"),
    path("disputes/<int:image_id>/", disputes.dispute, name="dispute"),
]
project_api = [
    route("images/<int:image_id>/history/", history_api.get_history, name="api-history"),
    route("images/<int:image_id>/history/<str:version_key>/", history_api.get_version, name="api-version"),
    route("images/<int:image_id>/restore/", history_api.restore_version, name="api-restore"),
    route(
        "images/<int:image_id>/annotations/",
        annotations.list_annotations,
        annotations.add_annotation,
        name="api-annotations",
    ),
    route("annotations/<int:annotation_id>/", annotations.get_annotation, name="api-annotation"),
    route("marks/", annotations.list_marks, name="api-marks"),
    route("marks/<int:mark_id>/", annotations.get_mark, name="api-mark"),
    route("verdicts/", annotations.list_verdicts, name="api-verdicts"),
    route("verdicts/<int:verdict_id>/", annotations.get_verdict, name="api-verdict"),
    route("verdicts/<int:verdict_id>/mask/", annotations.get_repair_mask, name="api-repair-mask"),
    route("queue/next/", leases.lease_next, name="api-next"),
    route("images/<int:image_id>/lease/", leases.lease_image, name="api-open"),
    route("queue/", queues_api.get_default_queue, name="api-default-queue"),
    route("queues/", queues_api.list_queues, queues_api.add_queue, name="api-queues"),
    route("queues/<int:queue_id>/", queues_api.get_queue, queues_api.delete_queue, name="api-queue"),
    route("skips/", queues_api.clear_skips, name="api-skips"),
    route("drafts/", queues_api.list_drafts, name="api-drafts"),
    route("grid/next/", grid_api.lease_sheet, name="api-sheet"),
    route("disputes/", disputes_api.list_disputes, name="api-disputes"),
    route("disputes/<int:image_id>/", disputes_api.get_dispute, name="api-dispute"),
    route("disputes/<int:image_id>/settle/", disputes_api.settle_dispute, name="api-settle"),
]
lease_api = [
    route("submit/", leases.submit_lease, name="api-submit"),
    route("check/", leases.check_lease, name="api-check"),
    route("rework/", leases.send_lease_back, name="api-rework"),
    route("reopen/", leases.reopen_lease, name="api-reopen"),
    route("skip/", leases.skip_lease, name="api-skip"),
    route("renew/", leases.renew_lease, name="api-renew"),
    route("release/", leases.release_lease, name="api-release"),
    route("drafts/<uuid:draft_id>/", leases.put_draft, leases.delete_draft, name="api-draft"),
]
