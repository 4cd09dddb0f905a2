from labeler.buckets.job_kinds import REGISTER
from labeler.jobs.control import start_job

RULES = {"lead": "buckets GET, buckets, look-again, send-export, api-buckets GET, api-bucket-import, api-send-export"}
BODIES = {"api-send-export": {"address": "s3://bucket/"}}


def furnish(project, user, values):
    return {"import_id": start_job(project, REGISTER, "Import s3://bucket/", [], user).pk}
