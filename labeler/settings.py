"""Settings. What an operator may change comes from the environment: see docs/deployment.md."""

import gc
import os
import secrets
from datetime import timedelta
from pathlib import Path
from typing import Any

import dj_database_url
import django_stubs_ext
from filelock import FileLock
from platformdirs import user_data_path

from labeler.operations.settings import *  # noqa: F403 - the address, TLS, storage, workers and logs

django_stubs_ext.monkeypatch()  # lets generic annotations such as ModelForm[Project] run

gc.set_threshold(100_000)  # imports and exports make millions of small objects, and few that need collecting

PACKAGE_DIR = Path(__file__).parent
DATA_DIR = Path(os.environ.get("TRUEMARK_DATA") or user_data_path("truemark")).expanduser().resolve()
try:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
except OSError as error:
    raise SystemExit(f"TRUEMARK_DATA should be a folder that can be made. {DATA_DIR}: {error.strerror}.") from None


def _stored_secret(path: Path) -> str:
    with FileLock(path.with_suffix(".lock")):
        if not path.exists() or not path.read_text():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


DEBUG = False
SECRET_KEY = os.environ.get("TRUEMARK_SECRET_KEY") or _stored_secret(DATA_DIR / "secret-key")

INSTALLED_APPS = [
    "labeler.operations",
    "labeler.home",
    "labeler.teams",
    "labeler.webhooks",
    "labeler.buckets",
    "labeler.gallery",
    "labeler.inspection",
    "labeler.deleting",
    "labeler.exchange",
    "labeler.versions",
    "labeler.quality",
    "labeler.teamwork",
    "labeler.likeness",
    "labeler.learning",
    "labeler.certificates",
    "labeler.questions",
    "labeler.clips",
    "labeler.pipelines",
    "labeler.review",
    "labeler.jobs",
    "labeler.datasets",
    "labeler.events",
    "labeler.projects",
    "labeler.accounts",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "labeler.operations.middleware.MonitoringMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "labeler.api.errors.ErrorShapeMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "labeler.middleware.SignInRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "labeler.middleware.RefusalMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "labeler.urls"
WSGI_APPLICATION = "labeler.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE_DIR / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "labeler.accounts.pages.sign_in_context",
                "labeler.projects.access.member_context",
                "labeler.operations.heartbeats.worker_context",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "labeler.pipelines.templatetags.spending",
            ],
        },
    }
]
USE_I18N = False

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "truemark.sqlite3"}
if _url := os.environ.get("DATABASE_URL"):
    try:
        _database = dict(dj_database_url.parse(_url))
    except ValueError:
        _database = {"ENGINE": ""}
    if not _database["ENGINE"].endswith(("postgresql", "sqlite3")):
        raise SystemExit("DATABASE_URL should look like postgres://user:password@host/name, with symbols %-encoded.")
if _database["ENGINE"].endswith("sqlite3"):
    # Immediate transactions wait their turn; deferred ones fail with "database is locked" when they upgrade.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = DATA_DIR / "files"
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE_DIR / "static"]
# Served straight from the package, so that there is no collect step and an upgrade shows at once.
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "projects"
PASSWORD_RESET_TIMEOUT = 24 * 3600  # how long a sign-in link lasts
# Cookies ignore ports, so Django's default names would clash with any other Django site on localhost.
SESSION_COOKIE_NAME = "truemark_session"
CSRF_COOKIE_NAME = "truemark_csrf"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "labeler.accounts.tokens.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "labeler.api.schema.EndpointSchema",
    "EXCEPTION_HANDLER": "labeler.api.errors.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Truemark API",
    "VERSION": "1",
    "DESCRIPTION": "Geometry is in fractions of the upright image, from its top left. A box is x0, y0, x1, y1. "
    'A list comes in pages: follow `next` until it is null. Every error is `{"error": {"code", "message"}}`.',
    "OAS_VERSION": "3.1.0",  # whose schemas are JSON Schema, as Pydantic's are
    "COMPONENT_SPLIT_PATCH": False,  # a PATCH body is a model of its own
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
}

ROUTES_FILE = Path(os.environ.get("TRUEMARK_ROUTES") or DATA_DIR / "routes.toml")
