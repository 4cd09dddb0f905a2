from django.urls import path

from labeler.api import route
from labeler.likeness import api, pages

project_pages = [
    path("search/", pages.search_page, name="search"),
    path("search/prepare/", pages.prepare, name="prepare-search"),
    path("search/progress/", pages.search_progress, name="search-progress"),
    path("search/decide/", pages.decide, name="decide-found"),
]
project_api = [
    route("search/", api.get_search, api.prepare_search, name="api-search"),
    route("search/images/", api.search_images, name="api-search-images"),
    route("search/oddest/", api.list_odd_marks, name="api-odd-marks"),
    route("marks/<int:mark_id>/similar/", api.list_similar_marks, name="api-similar-marks"),
    route("images/<int:image_id>/similar/", api.list_similar_images, name="api-similar-images"),
    route("marks/decide/", api.decide_many_marks, name="api-decide-marks"),
]
