"""The schema and its page. They hold no project's data, so anyone may read them."""

import functools
from typing import Any

from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe


@functools.cache
def openapi_document() -> dict[str, Any]:
    from drf_spectacular.generators import SchemaGenerator  # slow to import, and commands load the URLs too

    document: dict[str, Any] = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return document


@login_not_required
@csrf_exempt
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(openapi_document())


@login_not_required
@csrf_exempt
@require_safe
@csp_update({"img-src": ["'self'", "data:", "blob:"]})  # Swagger UI's icons, and pictures that a trial fetched
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")
