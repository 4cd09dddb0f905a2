from argparse import ArgumentParser
from collections import Counter
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from judging.learning.examples import more_needed
from labeler.commands import TruemarkCommand
from labeler.jobs.terminal import finish_job, report_job
from labeler.learning.keep_learning import set_learning
from labeler.learning.train_models import start_training
from labeler.learning.use_models import scores_of
from labeler.pipelines.models import LearnedModel
from labeler.projects.find_projects import find_project


class Command(TruemarkCommand):
    help = "Train a detector on a project's reviewed images. `annotate --route learned` then uses it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument(
            "--keep-learning",
            choices=["on", "off"],
            help="do not train now, but set whether workers train as reviews come in",
        )

    def handle(self, project: str, keep_learning: str | None, **options: Any) -> None:
        found = find_project(project)
        if keep_learning:
            set_learning(found, keep_learning == "on")
            print(f"Keep learning is {keep_learning} for {found.name}.")
            return
        job = start_training(found)
        report_job(finish_job(job))
        print(job.items.get().outcome)
        _show(found.learned_models.latest("number"))


def _show(model: LearnedModel) -> None:
    scores, table = (
        scores_of(model),
        Table("Label", "Learned from", "Scored on", "AP50", "Precision", "Recall", box=None),
    )
    for label, count in sorted(model.examples.items()):
        own = scores.labels.get(label)
        figures = [str(own.objects), *(f"{x:.2f}" for x in (own.ap50, own.precision, own.recall))] if own else ["0"]
        table.add_row(Text(label), str(count), *figures)
    Console().print(table)
    print(f"It keeps boxes that score {scores.threshold:.2f} or more.")
    if needed := more_needed(Counter(model.examples)):
        print(f"To learn every label it needs {needed}.")
