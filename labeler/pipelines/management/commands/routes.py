from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from judging.errors import Refused, RouteUnavailable
from judging.routes.calls import TryLater
from judging.routes.model import Model
from judging.steps.probe import probe
from labeler.commands import TruemarkCommand
from labeler.pipelines.routes import all_routes


class Command(TruemarkCommand):
    help = "List the routes to models, or test one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--test", metavar="R", help="make a few small real calls from this process")

    def handle(self, test: str | None, **options: Any) -> None:
        routes = all_routes()
        if test is None:
            for route in routes.values():
                print(f"{route.name:14}{route.kind:15}{route.model}")
            print(f"\nAdd your own in {settings.ROUTES_FILE}")
        elif test not in routes:
            raise Refused(f"There is no route {test!r}. There are: {', '.join(routes)}.")
        else:
            try:
                print(f"{test} works: {probe(Model(routes[test].model_copy(update={'tries': 1})))}.")
            except (RouteUnavailable, TryLater, Refused) as error:
                raise Refused(f"{test} does not work. {error}") from None
