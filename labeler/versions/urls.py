from django.urls import path

from labeler.api import route
from labeler.versions import api, pages

project_pages = [
    path("versions/", pages.versions, name="versions"),
    path("versions/add/", pages.add_version, name="add-version"),
    path("versions/compare/", pages.compare, name="compare-versions"),
    path("versions/<int:version_id>/", pages.version, name="version"),
    path("versions/<int:version_id>/delete/", pages.delete_version, name="delete-version"),
]
project_api = [
    route("versions/", api.list_data_versions, api.add_version, name="api-versions"),
    route("versions/compare/", api.compare_versions, name="api-compare-versions"),
    route("versions/compare/changes/", api.list_differences, name="api-version-changes"),
    route("versions/<int:version_id>/", api.get_data_version, api.delete_version, name="api-version"),
    route("versions/<int:version_id>/images/", api.list_version_images, name="api-version-images"),
]
