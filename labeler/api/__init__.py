"""The frame of the REST API. Each app keeps its own endpoints, in `api.py` or a package `api`."""

from labeler.api.endpoints import endpoint, route
from labeler.api.paging import Page, PageQuery, each, page_of
from labeler.api.shapes import Body, Query, Resource, RowId

__all__ = [
    "Body",
    "Page",
    "PageQuery",
    "Query",
    "Resource",
    "RowId",
    "each",
    "endpoint",
    "page_of",
    "route",
]
