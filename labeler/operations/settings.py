"""The settings that differ between one person's machine and a team's servers: see docs/deployment.md."""

import json
import os
import re
from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError


def _url(variable: str, example: str, *schemes: str) -> str:
    url = os.environ.get(variable, "").strip().rstrip("/")
    with suppress(ValueError):  # from a port that is no number
        parts = urlsplit(url)
        if not url or (parts.scheme in schemes and parts.hostname and parts.port != 0):
            return url
    raise SystemExit(f"{variable} should look like {example}.")


def _time_zone(variable: str) -> str:
    try:
        return ZoneInfo(os.environ[variable]).key if os.environ.get(variable) else "UTC"
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise SystemExit(f"{variable} should look like Europe/Paris.") from None


def _choice(variable: str, default: str, *others: str) -> str:
    value = os.environ.get(variable, "").lower() or default
    if value not in (default, *others):
        raise SystemExit(f"{variable} should be one of: {', '.join([default, *others])}.")
    return value


def _seconds(variable: str, default: int, least: int = 1) -> timedelta:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) < least:
        raise SystemExit(f"{variable} should be a whole number, {least} or more.")
    return timedelta(seconds=int(text))


def _list(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def _require(variable: str, *needed: str) -> None:
    if absent := [name for name in needed if not os.environ.get(name)]:
        raise SystemExit(f"{variable} should come with {' and '.join(absent)}.")


def _origins(variable: str) -> list[str]:
    """Reads a list of schemes, hosts and ports. A bare host name means HTTPS."""
    origins = [entry.lower().rstrip("/") if "://" in entry else f"https://{entry.lower()}" for entry in _list(variable)]
    if not all(re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?", origin) for origin in origins):
        raise SystemExit(f"{variable} should look like hooks.example.com,http://10.0.0.5:9000, with no paths.")
    return origins


def _prefixes(variable: str) -> list[tuple[str, str]]:
    """Pairs of a project, which is empty for all of them, and a prefix that ends with a slash."""
    found = [re.fullmatch(r"(?:([\w-]+)=)?(s3://[\w.-]+(?:/.*)?)", entry) for entry in _list(variable)]
    if not all(found):
        raise SystemExit(f"{variable} should look like s3://bucket/prefix,street=s3://bucket/for-one-project.")
    return [(match[1] or "", match[2].rstrip("/") + "/") for match in found if match]


def _roles_by_group(variable: str) -> dict[str, dict[str, str]]:
    with suppress(ValueError, AttributeError, TypeError):
        groups: dict[str, dict[str, str]] = json.loads(os.environ.get(variable) or "{}")
        if {role for roles in groups.values() for role in roles.values()} <= {"viewer", "reviewer", "lead", "owner"}:
            return groups
    raise SystemExit(f'{variable} should look like {{"a group": {{"a project": "reviewer"}}}}.')


SITE_URL = _url("TRUEMARK_SITE_URL", "https://truemark.example.com", "http", "https")
if urlsplit(SITE_URL).path:
    raise SystemExit("TRUEMARK_SITE_URL should have no path: Truemark needs a host name of its own.")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(SITE_URL).hostname])]
ALLOWED_HOSTS += _list("TRUEMARK_ALLOWED_HOSTS")
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
if urlsplit(SITE_URL).scheme == "https":  # Truemark speaks only HTTP, so there is a proxy in front
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = int(_seconds("TRUEMARK_HSTS_SECONDS", 180 * 24 * 3600, least=0).total_seconds())
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    AXES_CLIENT_IP_CALLABLE = "labeler.operations.middleware.forwarded_address"

OIDC_ISSUER = _url("TRUEMARK_OIDC_ISSUER", "https://id.example.com/realms/company", "http", "https")
if OIDC_ISSUER:
    _require("TRUEMARK_OIDC_ISSUER", "TRUEMARK_OIDC_CLIENT_ID", "TRUEMARK_OIDC_CLIENT_SECRET")
OIDC_CLIENT_ID = os.environ.get("TRUEMARK_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = os.environ.get("TRUEMARK_OIDC_CLIENT_SECRET", "")
OIDC_NAME = os.environ.get("TRUEMARK_OIDC_NAME") or "single sign-on"
OIDC_SCOPES = _list("TRUEMARK_OIDC_SCOPES") or ["email", "profile"]
OIDC_DOMAINS = [domain.lower().removeprefix("@") for domain in _list("TRUEMARK_OIDC_DOMAINS")]
OIDC_GROUPS_CLAIM = os.environ.get("TRUEMARK_OIDC_GROUPS_CLAIM") or "groups"
OIDC_ROLES = _roles_by_group("TRUEMARK_OIDC_ROLES")
OIDC_SESSION = _seconds("TRUEMARK_OIDC_SESSION_SECONDS", 24 * 3600)
TAKES_PASSWORDS = _choice("TRUEMARK_PASSWORDS", "on", "off") == "on"
if not TAKES_PASSWORDS:
    _require("TRUEMARK_PASSWORDS", "TRUEMARK_OIDC_ISSUER")

_mail = urlsplit(_url("TRUEMARK_MAIL_URL", "smtp+tls://user:password@mail.example.com", "smtp", "smtp+tls", "smtps"))
SENDS_MAIL = bool(_mail.hostname)
if SENDS_MAIL:
    # Links in mail start with the site's address, never with a name that a request supplied.
    _require("TRUEMARK_MAIL_URL", "TRUEMARK_MAIL_FROM", "TRUEMARK_SITE_URL")
    EMAIL_HOST, EMAIL_PORT = _mail.hostname, _mail.port or {"smtp": 25, "smtp+tls": 587, "smtps": 465}[_mail.scheme]
    EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_mail.username or ""), unquote(_mail.password or "")
    EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp+tls", _mail.scheme == "smtps"
    DEFAULT_FROM_EMAIL = os.environ["TRUEMARK_MAIL_FROM"]
EMAIL_TIMEOUT = 10

WEBHOOK_HOSTS = _origins("TRUEMARK_WEBHOOK_HOSTS")
IMPORT_BUCKETS = _prefixes("TRUEMARK_IMPORT_BUCKETS")
EXPORT_BUCKETS = _prefixes("TRUEMARK_EXPORT_BUCKETS")
S3_ENDPOINT = _url("TRUEMARK_S3_ENDPOINT", "https://s3.example.com", "http", "https") or None

STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "labeler.storage.AtomicStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := _url("TRUEMARK_STORAGE_URL", "s3://bucket/prefix", "s3"):
    STORAGES["default"] = {
        "BACKEND": "labeler.operations.s3.BucketStorage",
        "OPTIONS": {
            "bucket_name": urlsplit(_bucket).netloc,
            "location": urlsplit(_bucket).path.strip("/"),
            "endpoint_url": S3_ENDPOINT,
        },
    }

TIME_ZONE = _time_zone("TRUEMARK_TIME_ZONE")
BROKER_URL = os.environ.get("TRUEMARK_BROKER_URL", "")
JOB_LEASE = _seconds("TRUEMARK_JOB_LEASE_SECONDS", 30)
MODEL_TIME_LIMIT = _seconds("TRUEMARK_MODEL_SECONDS", 3600)

METRICS_TOKEN = os.environ.get("TRUEMARK_METRICS_TOKEN", "")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": ["levelname", "name", "process", "message"],
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": "time",
        },
    },
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": _choice("TRUEMARK_LOG_FORMAT", "plain", "json")}
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "labeler": {"level": _choice("TRUEMARK_LOG_LEVEL", "warning", "info", "error").upper()},
    },
}
