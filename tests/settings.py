"""The real settings, in a throwaway data folder. TRUEMARK_TEST_DATABASE_URL runs the suite on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

for name in ("DATABASE_URL", "TRUEMARK_BROKER_URL", "TRUEMARK_SECRET_KEY", "TRUEMARK_ALLOWED_HOSTS", "TRUEMARK_ROUTES"):
    os.environ.pop(name, None)
os.environ["TRUEMARK_DATA"] = tempfile.mkdtemp(prefix="truemark-tests-")
atexit.register(shutil.rmtree, os.environ["TRUEMARK_DATA"], ignore_errors=True)
if url := os.environ.get("TRUEMARK_TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = url

from labeler.settings import *  # noqa: E402, F403
from labeler.settings import DATA_DIR, DATABASES  # noqa: E402

DATABASES["default"]["CONN_MAX_AGE"] = 0
if not url:
    # A file, so that threads meet the locking that users' requests do.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
