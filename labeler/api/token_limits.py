"""What a token that is limited to one project, or to reading, may not do. Every endpoint is checked here."""

from django.core.exceptions import PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from labeler.accounts.models import ApiToken
from labeler.projects.access import Member

READING_POSTS = {"api-export", "api-estimate"}  # they change none of a project's data
OPEN_TO_ALL_TOKENS = {"api-me", "api-projects"}  # to read. The list holds only the token's project.


def token_of(request: Request) -> ApiToken | None:
    """The request's token, or None for a session."""
    return request.auth if isinstance(request.auth, ApiToken) else None


def require_token_allows(request: Request, member: Member | None) -> None:
    """Refuses a request beyond its token's limits. `member` is None outside any project."""
    if (token := token_of(request)) is None:
        return
    name, is_safe = request.resolver_match and request.resolver_match.url_name, request.method in SAFE_METHODS
    if token.is_read_only and not is_safe and name not in READING_POSTS:
        raise PermissionDenied("This token can only read.")
    is_inside = member.project.pk == token.project_id if member else is_safe and name in OPEN_TO_ALL_TOKENS
    if token.project_id and not is_inside:
        raise PermissionDenied("This token is limited to one project, and this is outside it.")
