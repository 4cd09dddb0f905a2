"""Everything under /api/v1/, in the order in which the docs page lists it."""

from django.urls import include, path

from labeler.api import route, views
from labeler.certificates import urls as certificates
from labeler.clips import urls as clips
from labeler.datasets.api import files, labels
from labeler.exchange import api as exchange
from labeler.gallery import api as images
from labeler.jobs import api as jobs
from labeler.pipelines import api as models
from labeler.pipelines import clicks
from labeler.projects import api as projects
from labeler.quality import urls as quality
from labeler.questions import urls as questions
from labeler.review.api import annotations, disputes, history, leases, queues

project_api = [
    *projects.project_api,
    *labels.project_api,
    *images.project_api,
    *history.project_api,
    *annotations.project_api,
    *files.project_api,
    *leases.project_api,
    *queues.project_api,
    *disputes.project_api,
    *exchange.project_api,
    *jobs.project_api,
    *models.project_api,
    *certificates.project_api,
    *clips.project_api,
    *quality.project_api,
    *questions.project_api,
]

urlpatterns = [
    path("schema/", views.schema, name="api-schema"),
    path("docs/", views.docs, name="api-docs"),
    *projects.root_api,
    path("projects/<str:project>/", include(project_api)),
    path("leases/<int:lease_id>/", include(leases.lease_api)),
    route("leases/<int:lease_id>/segment/", clicks.segment_clicks, name="api-segment"),
]
