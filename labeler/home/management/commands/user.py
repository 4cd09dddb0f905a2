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


class Command(TruemarkCommand):
    help = "Add a person to a project, or make a sign-in link for one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="make the account if it is new, and give it a role")
        add.add_argument("--project")
        add.add_argument("--role", choices=Role.values, default=Role.REVIEWER)
        add.add_argument("--token", action="store_true", help="print a new API token as the last line")
        link = actions.add_parser("link", help="print a one-time sign-in link, also for a forgotten password")
        for action in (add, link):
            action.add_argument("name")
            action.add_argument(
                "--site",
                default=settings.SITE_URL or "http://127.0.0.1:8000",
                help="the address that the link starts with",
            )

    def handle(self, action: str, name: str, site: str, **options: Any) -> None:
        if action == "link":
            user = User.objects.filter(username=name).first()
            if user is None:
                raise Refused(f"There is no user {name!r}. `truemark user add` makes one.")
            print(site.rstrip("/") + sign_in_path(user))
            return
        project = find_project(options["project"]) if options["project"] else None
        with transaction.atomic():
            user = get_or_add_user(name)
            if project:
                set_role(project, user, Role(options["role"]))
                print(f"{user} has the {options['role']} role in {project.name}.")
        if not user.has_usable_password():
            print(f"One-time sign-in link: {site.rstrip('/')}{sign_in_path(user)}")
        if options["token"]:
            print(issue_token(user, "command line"))
