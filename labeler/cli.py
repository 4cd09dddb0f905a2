"""The `truemark` command: Django's management commands, with ours listed first."""

import io
import os
import signal
import sys
from importlib.metadata import version

import django
from django.core import management

COMMANDS = (
    "up",
    "import",
    "bucket",
    "train",
    "annotate",
    "segment",
    "judge",
    "inspect",
    "certify",
    "answer",
    "retake",
    "pipeline",
    "routes",
    "prompts",
    "coverage",
    "delete",
    "versions",
    "export",
    "scenes",
    "score",
    "user",
    "worker",
    "scheduler",
    "check",
    "backup",
    "restore",
)


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "labeler.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name must not crash an ASCII terminal
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(_usage())
    elif sys.argv[1:] == ["--version"]:
        print(version("truemark"))
    else:
        try:
            management.execute_from_command_line(["truemark", *sys.argv[1:]])
            sys.stdout.flush()
        except BrokenPipeError:  # as with `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits
            sys.exit(128 + signal.SIGPIPE)


def _usage() -> str:
    django.setup()
    apps = management.get_commands()
    lines = [f"  {name:10}{management.load_command_class(apps[name], name).help}" for name in COMMANDS]
    return "\n".join(
        [
            "usage: truemark COMMAND [--help]",
            "",
            *lines,
            "",
            "`truemark help` also lists Django's own commands.",
        ]
    )
