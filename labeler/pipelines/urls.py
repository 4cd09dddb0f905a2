from django.urls import path

from labeler.pipelines.pages import calls, plans, takes

project_pages = [
    path("annotate/", plans.annotate, name="annotate"),
    path("models/", plans.models, name="models"),
    path("models/routes/<str:route>/test/", plans.test_route, name="test-route"),
    path("jobs/<int:job_id>/calls/", calls.calls, name="calls"),
    path("jobs/<int:job_id>/budget/", calls.raise_budget, name="raise-budget"),
    path("images/<int:image_id>/takes/", takes.takes, name="takes"),
    path("images/<int:image_id>/takes/<int:take_id>/keep/", takes.keep, name="keep-take"),
]
