from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import transaction

from judging.errors import Refused
from labeler.accounts.links import sign_in_path
from labeler.accounts.models import User
from labeler.accounts.tokens import issue_token
from labeler.accounts.users import get_or_add_user
from labeler.commands import TruemarkCommand
from labeler.projects.find_projects import find_project
from labeler.projects.models import Role
from labeler.projects.team import set_role
from labeler.teams.deactivate_people import set_active


class Command(TruemarkCommand):
    help = "Add a person to a project, make a sign-in link for one, or deactivate one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="make the account if it is new, and give it a role")
        add.add_argument("--project")
        add.add_argument("--role", choices=Role.values, default=Role.REVIEWER)
        add.add_argument("--token", action="store_true", help="print a new API token as the last line")
        add.add_argument("--token-days", type=int, metavar="N", help="after which the token expires")
        add.add_argument("--token-project-only", action="store_true", help="the token works only in --project")
        add.add_argument("--token-read-only", action="store_true", help="the token can only read and export")
        actions.add_parser(
            "deactivate", help="end their sessions, tokens and leases, and refuse new ones"
        ).add_argument("name")
        actions.add_parser("activate", help="let a deactivated person sign in again").add_argument("name")
        link = actions.add_parser("link", help="print a one-time sign-in link, also for a forgotten password")
        for action in (add, link):
            action.add_argument("name")
            action.add_argument(
                "--site",
                default=settings.SITE_URL or "http://127.0.0.1:8000",
                help="the address that the link starts with",
            )

    def handle(self, action: str, name: str, **options: Any) -> None:
        if action == "add":
            _add(name, **options)
        elif (user := User.objects.filter(username=name).first()) is None:
            raise Refused(f"There is no user {name!r}. `truemark user add` makes one.")
        elif action == "link":
            print(_link(user, options["site"]))
        else:
            set_active(user, action == "activate")
            print(f"{user} can sign in again." if user.is_active else f"{user} is deactivated.")


@transaction.atomic
def _add(
    name: str, site: str, token_days: int | None, token_project_only: bool, token_read_only: bool, **options: Any
) -> None:
    project = find_project(options["project"]) if options["project"] else None
    if (token_days is not None or token_project_only or token_read_only) and not options["token"]:
        raise Refused("A token's limits need --token.")
    if token_project_only and not project:
        raise Refused("--token-project-only needs --project.")
    user, lines = get_or_add_user(name), []
    _require_active(user)
    if project:
        set_role(project, user, Role(options["role"]))
        lines.append(f"{user} has the {options['role']} role in {project.name}.")
    if not user.has_usable_password():
        lines.append(f"One-time sign-in link: {_link(user, site)}")
    if options["token"]:
        only = project.pk if project and token_project_only else None
        lines.append(issue_token(user, "command line", days=token_days, project_id=only, is_read_only=token_read_only))
    for line in lines:
        print(line)


def _link(user: User, site: str) -> str:
    _require_active(user)
    return site.rstrip("/") + sign_in_path(user)


def _require_active(user: User) -> None:
    if not user.is_active:
        raise Refused(f"{user} is deactivated. `truemark user activate {user}` lets them back.")
