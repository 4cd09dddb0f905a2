from django.urls import path

from labeler.api import route
from labeler.datasets import label_pages, pages
from labeler.datasets.api import files, labels

project_pages = [
    path("images/<int:image_id>/masks/", pages.masks, name="masks"),
    path("labels/", label_pages.labels, name="labels"),
    path("labels/<int:label_id>/", label_pages.label, name="label"),
    path("labels/order/", label_pages.export_order, name="export-order"),
    path("labels/change/", label_pages.change_labels, name="change-labels"),
]
project_api = [
    route("labels/", labels.list_labels, labels.add_label, name="api-labels"),
    route("labels/<int:label_id>/", labels.get_label, labels.change_label, labels.delete_label, name="api-label"),
    route("labels/<int:label_id>/map/", labels.map_label, name="api-map-label"),
    route("labels/<int:label_id>/examples/", labels.add_label_example, name="api-examples"),
    route(
        "label-examples/<int:example_id>/", labels.get_label_example, labels.remove_label_example, name="api-example"
    ),
    route("label-list/", labels.get_label_list, labels.change_label_list, name="api-label-list"),
    route("labels/<int:label_id>/rename/", labels.rename_label, name="api-rename-label"),
    route("labels/<int:label_id>/separate/", labels.separate_label, name="api-separate-label"),
    route("labels/<int:label_id>/digit/", labels.put_label_on_digit, name="api-label-digit"),
    route("images/<int:image_id>/files/<str:variant>/", files.get_image_file, name="api-image-file"),
    route("marks/<int:mark_id>/crop/", files.get_mark_crop, name="api-crop"),
]
