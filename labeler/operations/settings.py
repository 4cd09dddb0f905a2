"""The settings that differ between one person's machine and a team's servers: see docs/deployment.md."""

import os
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit


def _url(variable: str, example: str, *schemes: str) -> str:
    url = os.environ.get(variable, "").strip().rstrip("/")
    if url and (urlsplit(url).scheme not in schemes or not urlsplit(url).hostname):
        raise SystemExit(f"{variable} should look like {example}.")
    return url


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


SITE_URL = _url("TRUEMARK_SITE_URL", "https://truemark.example.com", "http", "https")
if urlsplit(SITE_URL).path:
    raise SystemExit("TRUEMARK_SITE_URL should have no path: Truemark needs a host name of its own.")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(SITE_URL).hostname])]
ALLOWED_HOSTS += os.environ.get("TRUEMARK_ALLOWED_HOSTS", "").replace(",", " ").split()
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
if urlsplit(SITE_URL).scheme == "https":  # Truemark speaks only HTTP, so there is a proxy in front
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = int(_seconds("TRUEMARK_HSTS_SECONDS", 180 * 24 * 3600, least=0).total_seconds())
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    AXES_CLIENT_IP_CALLABLE = "labeler.operations.middleware.forwarded_address"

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
            "endpoint_url": _url("TRUEMARK_S3_ENDPOINT", "https://s3.example.com", "http", "https") or None,
        },
    }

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
