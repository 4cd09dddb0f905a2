from django.urls import URLPattern

project_pages: list[URLPattern] = []
project_api: list[URLPattern] = []
