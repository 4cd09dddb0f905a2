from django.urls import path

from labeler.api import route
from labeler.deleting import api, pages

project_pages = [
    path("bin/", pages.bin_page, name="bin"),
    path("bin/restore/", pages.restore, name="restore-images"),
    path("bin/erase/", pages.erase, name="erase-images"),
    path("images/<int:image_id>/delete/", pages.delete_image, name="delete-image"),
    path("jobs/<int:job_id>/undo/", pages.undo, name="undo-job"),
    path("settings/", pages.project_settings, name="project-settings"),
    path("settings/delete/", pages.delete_project, name="delete-project"),
]
project_api = [
    route("bin/", api.list_deleted_images, api.delete_images, name="api-bin"),
    route("bin/restore/", api.restore_images, name="api-restore-images"),
    route("bin/erase/", api.erase_images, name="api-erase-images"),
    route("bin/<int:deleted_id>/thumbnail/", api.get_deleted_thumbnail, name="api-bin-thumbnail"),
    route("jobs/<int:job_id>/undo/", api.undo_job, name="api-undo-job"),
]
