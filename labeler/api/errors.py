"""One error shape, whatever went wrong under /api/."""

from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, TooManyFilesSent
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from pydantic import Field
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.response import Response
from rest_framework.views import exception_handler

from judging.errors import Refused
from labeler.api.shapes import Resource
from labeler.errors import Conflict

# Each status has one code, and a meaning that is also its message when nothing more is known.
ERRORS = {
    400: ("refused", "The request cannot be used."),
    401: ("not_authenticated", "The token is missing, unknown, expired or revoked."),
    403: ("permission_denied", "Your role in the project, or your token's limits, do not allow this."),
    404: ("not_found", "There is no such thing, or it is in a project that you are not in."),
    405: ("method_not_allowed", "The path does not take this method."),
    409: ("conflict", "Someone else's review or lease is in the way."),
    413: (
        "too_large",
        f"A request takes at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MiB of JSON, "
        f"or {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files. Send more in a zip, as an import.",
    ),
    415: ("unsupported_media_type", "The Content-Type must be application/json, or multipart/form-data for files."),
    500: ("server_error", "The server failed. Its log has the cause."),
}
# These get their status's own words. For 404, so that an absent thing and a hidden one look the same.
FIXED_WORDS = {Http404: 404, RequestDataTooBig: 413, TooManyFilesSent: 413, UnsupportedMediaType: 415}


class Problem(Resource):
    code: str = Field(description="For programs. Each status has one.", examples=["refused"])
    message: str = Field(description="For people. Its wording may change.")


class Error(Resource):
    error: Problem


def error_body(status: int, message: str = "") -> dict[str, Any]:
    code, meaning = ERRORS.get(status, ERRORS[500 if status >= 500 else 400])
    return Error(error=Problem(code=code, message=message or meaning)).model_dump()


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        status = 409 if isinstance(error, Conflict) else 400
        return Response(error_body(status, str(error)), status)
    if fixed := FIXED_WORDS.get(type(error)):
        return Response(error_body(fixed), fixed)
    response = exception_handler(error, context)
    if response is not None:
        message = error if isinstance(error, PermissionDenied) else response.data["detail"]
        response.data = error_body(response.status_code, str(message))
    return response


class ErrorShapeMiddleware(MiddlewareMixin):
    """Turns Django's own error pages under /api/ into JSON that a script can read."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if not request.path_info.startswith("/api/") or isinstance(response, Response):
            return response
        # Clients follow the redirect that adds a slash with a GET, so a write would seem to succeed.
        if response.status_code == 301 and request.method not in ("GET", "HEAD"):
            return JsonResponse(error_body(404, "This path needs a slash at its end."), status=404)
        if response.status_code < 400:
            return response
        message = "There is no such path. /api/v1/docs/ lists them." if response.status_code == 404 else ""
        return JsonResponse(error_body(response.status_code, message), status=response.status_code)
