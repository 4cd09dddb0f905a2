from django.urls import path

from labeler.api import route
from labeler.gallery import api, pages

project_pages = [
    path("images/", pages.gallery, name="gallery"),
    path("images/walk/", pages.walk, name="walk"),
    path("images/bulk/", pages.bulk, name="bulk"),
]
project_api = [
    route("progress/", api.get_progress, name="api-progress"),
    route("images/", api.list_images, name="api-images"),
    route("images/<int:image_id>/", api.get_image, name="api-image"),
    route("bulk-actions/", api.start_bulk_action, name="api-bulk"),
]
