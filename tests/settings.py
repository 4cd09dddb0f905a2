"""The real settings, in a throwaway data folder. TRUEMARK_TEST_DATABASE_URL runs the suite on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

# A developer's own install must play no part.
FOR_TESTS = ("TRUEMARK_SAMPLES", "TRUEMARK_CHROMIUM", "TRUEMARK_FUZZ_", "TRUEMARK_TEST_")
for name in list(os.environ):
    if name.startswith(("TRUEMARK_", "DATABASE_URL", "PROMETHEUS_")) and not name.startswith(FOR_TESTS):
        del os.environ[name]
os.environ["TRUEMARK_DATA"] = tempfile.mkdtemp(prefix="truemark-tests-")
atexit.register(shutil.rmtree, os.environ["TRUEMARK_DATA"], ignore_errors=True)
if url := os.environ.get("TRUEMARK_TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = url

from labeler.settings import *  # noqa: E402, F403
from labeler.settings import DATA_DIR, DATABASES, TEMPLATES  # noqa: E402

DATABASES["default"]["CONN_MAX_AGE"] = 0
if not url:
    # A file, so that threads meet the locking that users' requests do.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test client would list every static file first
# No worker runs beside these tests, and its banner would be on every page. Its own tests put it back.
TEMPLATES[0]["OPTIONS"]["context_processors"] = [
    name for name in TEMPLATES[0]["OPTIONS"]["context_processors"] if not name.endswith("worker_context")
]
