from django.urls import path

from labeler.home import pages

root_pages = [
    path("", pages.projects, name="projects"),
]
project_pages = [
    path("", pages.overview, name="overview"),
    path("progress/", pages.progress, name="progress"),
]
