from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from labeler.buckets.register_objects import register_prefix
from labeler.commands import TruemarkCommand
from labeler.exchange.imports.report_imports import describe_import
from labeler.jobs.terminal import finish_job, report_job
from labeler.projects.find_projects import get_or_add_project


class Command(TruemarkCommand):
    help = "Import what is new under an S3 prefix, and leave the images there."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", help="made if it is new")
        parser.add_argument("address", help="s3://bucket/prefix, under one in TRUEMARK_IMPORT_BUCKETS")
        parser.add_argument("--accepted", action="store_true", help="the marks need no review")

    def handle(self, project: str, address: str, accepted: bool, **options: Any) -> None:
        with transaction.atomic():  # a mistyped address should not leave an empty project behind
            job = register_prefix(get_or_add_project(project)[0], None, address, accepted=accepted)
        ended = [finish_job(job)]
        ended += map(finish_job, job.followers.all())  # the project's pipeline
        for line in describe_import(job):
            print(line)
        for progress in ended:
            report_job(progress)
