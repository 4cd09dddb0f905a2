from django.urls import path

from labeler.api import route
from labeler.certificates import api, pages

project_pages = [
    path("audit/", pages.audit, name="audit"),
    path("audit/images/", pages.audit_images, name="audit-images"),
    path("certificates/", pages.certificates, name="certificates"),
    path("certificates/new/", pages.start, name="start-certificate"),
    path("certificates/<int:certificate_id>/", pages.certificate, name="certificate"),
    path("certificates/<int:certificate_id>/audits/", pages.ask, name="ask-for-audits"),
    path("certificates/<int:certificate_id>/issue/", pages.issue, name="issue-certificate"),
    path("certificates/<int:certificate_id>/revoke/", pages.revoke, name="revoke-certificate"),
    path("certificates/<int:certificate_id>/sample/", pages.sample, name="sample-missed"),
]
project_api = [
    route("audits/next/", api.lease_audits, name="api-take-audits"),
    route("audits/images/next/", api.lease_image_audit, name="api-take-image-audit"),
    route("audits/<int:audit_id>/", api.answer_audit, name="api-answer-audit"),
    route("certificates/", api.list_certificates, api.add_certificate, name="api-certificates"),
    route("certificates/<int:certificate_id>/", api.get_certificate, name="api-certificate"),
    route("certificates/<int:certificate_id>/audits/", api.ask_for_audits, name="api-ask-for-audits"),
    route("certificates/<int:certificate_id>/issue/", api.issue_certificate, name="api-issue-certificate"),
    route("certificates/<int:certificate_id>/revoke/", api.revoke_certificate, name="api-revoke-certificate"),
    route("certificates/<int:certificate_id>/sample/", api.sample_missed_objects, name="api-sample-missed"),
]
