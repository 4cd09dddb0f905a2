from django.urls import path

from labeler.api import route
from labeler.exchange import api, pages

project_pages = [
    path("export/", pages.export, name="export"),
    path("export/preview/", pages.export_preview, name="export-preview"),
    path("jobs/<int:job_id>/import/", pages.import_dry_run, name="import-dry-run"),
    path("jobs/<int:job_id>/download/", pages.download, name="download"),
]
project_api = [
    route("imports/", api.start_import, name="api-upload"),
    route("imports/<int:job_id>/confirm/", api.confirm_import, name="api-confirm-import"),
    route("imports/<int:job_id>/abandon/", api.abandon_import, name="api-abandon-import"),
    route("imports/<int:import_job_id>/report/", api.import_report, name="api-import-report"),
    route("formats/", api.list_formats, name="api-formats"),
    route("exports/", api.start_export, name="api-export"),
    route("exports/preview/", api.preview_export, name="api-export-preview"),
    route("exports/<int:job_id>/download/", api.download_export, name="api-download"),
    route("images/<int:image_id>/export/<str:format_name>/", api.export_image, name="api-export-image"),
]
