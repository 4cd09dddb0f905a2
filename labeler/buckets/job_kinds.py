from dataclasses import replace

from labeler.exchange.job_kinds import IMPORT
from labeler.jobs.kinds import JobKind, register
from labeler.jobs.models import Lane

REGISTER = register(replace(IMPORT, name="bucket-import", function="labeler.buckets.register_objects.register_item"))
SEND = register(JobKind("bucket-export", "labeler.buckets.send_exports.send_item", Lane.EXPORTS, changes_project=False))
