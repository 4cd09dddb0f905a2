from django.urls import path

from labeler.api import route
from labeler.buckets import api, pages

project_pages = [
    path("buckets/", pages.buckets, name="buckets"),
    path("buckets/imports/<int:import_id>/again/", pages.look_again, name="look-again"),
    path("buckets/send/", pages.send, name="send-export"),
]
project_api = [
    route("buckets/", api.get_buckets, name="api-buckets"),
    route("buckets/imports/", api.import_from_bucket, name="api-bucket-import"),
    route("exports/<int:job_id>/send/", api.send_export_to_bucket, name="api-send-export"),
]
