from argparse import ArgumentParser
from typing import Any, get_args

from django.db import transaction

from labeler.buckets.register_objects import register_prefix
from labeler.commands import TruemarkCommand
from labeler.exchange.imports.report_imports import describe_import
from labeler.exchange.options import ImportOptions
from labeler.jobs.terminal import finish_job, report_job
from labeler.projects.find_projects import get_or_add_project

OPTIONS = {name: field for name, field in ImportOptions.model_fields.items() if name != "dry_run"}


class Command(TruemarkCommand):
    help = "Import what is new under an S3 prefix, and leave the images there."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", help="made if it is new")
        parser.add_argument("address", help="s3://bucket/prefix, under one in TRUEMARK_IMPORT_BUCKETS")
        for name, field in OPTIONS.items():
            kind: dict[str, Any] = {"choices": get_args(field.annotation) or None, "default": field.default}
            kind = {"action": "store_true"} if field.annotation is bool else kind
            parser.add_argument(f"--{name.replace('_', '-')}", help=field.description, **kind)

    def handle(self, project: str, address: str, **given: Any) -> None:
        options = {name: given[name] for name in OPTIONS}
        with transaction.atomic():  # a mistyped address should not leave an empty project behind
            job = register_prefix(get_or_add_project(project)[0], None, address, **options)
        ended = [finish_job(job)]
        ended += map(finish_job, job.followers.all())  # the project's pipeline
        for line in describe_import(job):
            print(line)
        for progress in ended:
            report_job(progress)
