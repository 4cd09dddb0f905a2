import sys
from argparse import ArgumentParser
from typing import Any

from judging.errors import Refused
from labeler.clips.catalogue import annotate_prompt, objects_in
from labeler.commands import TruemarkCommand
from labeler.projects.find_projects import find_project


class Command(TruemarkCommand):
    help = "Print the catalogue's prompts, one a line, for `annotate --prompt`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--clip", metavar="SCENE/PHASE", help="only the objects in this clip, such as scene001/ego")

    def handle(self, clip: str | None, **options: Any) -> None:
        project = find_project(options["project"])
        objects = project.catalogue.all()
        if clip:
            if (found := project.clips.filter(name=clip.strip("/")).first()) is None:
                raise Refused(f"{project.name} has no clip {clip!r}. A clip is named like scene001/0 or scene001/ego.")
            objects = objects_in(found)
        for row in objects.order_by("name"):
            if not row.prompt:
                print(f"{row.name} has no colour, and so no prompt.", file=sys.stderr)
        if not (prompt := annotate_prompt(objects)):
            raise Refused("There is no prompt. Import a catalogue with its questionnaires, or fill it in on its page.")
        print(prompt)
