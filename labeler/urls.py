"""Gathers the apps' URLs. An app's `urls.py` has any of the five lists that are mounted here."""

from importlib import import_module
from importlib.util import find_spec

from django.apps import apps
from django.urls import URLPattern, URLResolver, include, path

from labeler.api import pages

# Lowest app first, which is the order in which the API's docs page lists the endpoints.
_ours = [f"{app.name}.urls" for app in apps.get_app_configs() if app.name.startswith("labeler.")]
_modules = [import_module(name) for name in reversed(_ours) if find_spec(name)]


def _gathered(name: str) -> list[URLPattern]:
    return [pattern for module in _modules for pattern in getattr(module, name, [])]


_api: list[URLPattern | URLResolver] = [
    path("schema/", pages.schema, name="api-schema"),
    path("docs/", pages.docs, name="api-docs"),
    *_gathered("root_api"),
    path("projects/<str:project>/", include(_gathered("project_api"))),
    path("leases/<int:lease_id>/", include(_gathered("lease_api"))),
]
urlpatterns = [
    path("api/v1/", include(_api)),  # first, since patterns are tried in turn and it gets the most requests
    *_gathered("root_pages"),
    path("projects/<str:project>/", include(_gathered("project_pages"))),
]
