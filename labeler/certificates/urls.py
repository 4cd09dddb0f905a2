from django.urls import URLPattern, path

from labeler.certificates import views

project_pages = [path("certificates/", views.certificates, name="certificates")]
project_api: list[URLPattern] = []
