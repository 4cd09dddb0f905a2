"""PgBouncer in session mode, in front of a PostgreSQL. This runs any tests through it:

TRUEMARK_TEST_DATABASE_URL=postgres://... python -m tests.pgbouncer tests/review -m database
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict

from tests.servers import free_port, is_listening, process, program, wait_for


@contextmanager
def pooled(url):
    """Yields the address of the same database, through the pooler."""
    server, port = conninfo_to_dict(url), free_port()
    name = server.pop("dbname")
    with tempfile.TemporaryDirectory(prefix="truemark-pgbouncer-") as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = {' '.join(f'{key}={value}' for key, value in server.items())}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = session\ndefault_pool_size = 50\n"
            "server_idle_timeout = 1\n"  # or its idle connections would keep the test database from being dropped
        )
        command = [program("pgbouncer", "Debian's pgbouncer"), "--quiet", "pgbouncer.ini"]
        with process(command, cwd=folder, user="nobody" if os.geteuid() == 0 else None):  # it refuses to run as root
            wait_for(lambda: is_listening(port))
            yield f"postgres://{server['user']}@127.0.0.1:{port}/{name}"


if __name__ == "__main__":
    with pooled(os.environ["TRUEMARK_TEST_DATABASE_URL"]) as through:
        environment = os.environ | {"TRUEMARK_TEST_DATABASE_URL": through}
        sys.exit(subprocess.run([sys.executable, "-m", "pytest", *sys.argv[1:]], env=environment).returncode)
