from django.urls import path

from labeler.api import route
from labeler.jobs import api, pages

project_pages = [
    path("jobs/", pages.jobs, name="jobs"),
    path("jobs/<int:job_id>/", pages.job, name="job"),
    path("jobs/<int:job_id>/cancel/", pages.cancel, name="cancel-job"),
    path("jobs/<int:job_id>/retry/", pages.retry, name="retry-job"),
]
project_api = [
    route("jobs/", api.list_jobs, name="api-jobs"),
    route("jobs/<int:job_id>/", api.get_job, name="api-job"),
    route("jobs/<int:job_id>/items/", api.list_job_items, name="api-job-items"),
    route("jobs/<int:job_id>/cancel/", api.cancel_job, name="api-cancel-job"),
    route("jobs/<int:job_id>/retry/", api.retry_job, name="api-retry-job"),
]
