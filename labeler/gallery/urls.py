from django.urls import path

from labeler.api import route
from labeler.gallery import api, drop_labels, pages

project_pages = [
    path("images/", pages.gallery, name="gallery"),
    path("images/walk/", pages.walk, name="walk"),
    path("images/bulk/", pages.bulk, name="bulk"),
    path("images/suggestions/", pages.suggestions, name="filter-suggestions"),
    path("images/by-label/", pages.by_label, name="by-label"),
    path("labels/<int:label_id>/drop/", drop_labels.drop, name="drop-label"),
]
project_api = [
    route("progress/", api.get_progress, name="api-progress"),
    route("images/", api.list_images, name="api-images"),
    route("images/<int:image_id>/", api.get_image, name="api-image"),
    route("bulk-actions/", api.start_bulk_action, name="api-bulk"),
    route("arrangements/", api.arrange_images, name="api-arrange"),
    route("image-tags/", api.list_image_tags, name="api-image-tags"),
    route("label-counts/", api.count_labels, name="api-label-counts"),
    route("labels/<int:label_id>/drop/", drop_labels.drop_a_label, name="api-drop-label"),
]
