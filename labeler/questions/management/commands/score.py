import json
import sys
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.questions.score_files import read_truths, score_lines
from labeler.commands import TruemarkCommand


class Command(TruemarkCommand):
    help = "Score responses to questions against their truths."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("truth", type=Path, help="rows in Trace's format, as JSON Lines or Parquet")
        parser.add_argument("responses", type=Path, help='lines of {"instance_id": ..., "response": ...}')
        parser.add_argument("--summary", action="store_true", help="also print the mean scores, on standard error")

    def handle(self, truth: Path, responses: Path, summary: bool, **options: Any) -> None:
        totals: dict[str, float] = defaultdict(float)
        scored = failed = 0
        for result in score_lines(read_truths(truth), responses):
            print(json.dumps(result))
            if "error" in result:
                print(result["error"], file=sys.stderr)
                failed += 1
                continue
            scored += 1
            for name in ("overall", "answer_reward", "annotation_reward"):
                totals[name] += result[name]
        if summary and scored:
            means = ", ".join(f"{name} {total / scored:.4f}" for name, total in totals.items())
            print(f"Means of {scored:,} response{pluralize(scored)}: {means}.", file=sys.stderr)
        if not scored and not failed:
            raise Refused(f"{responses} has no responses.")
        if failed:
            raise Refused(f"{failed:,} response{pluralize(failed)} could not be scored.")
