from django.urls import path

from labeler.pipelines.pages import calls, plans, routes, takes

project_pages = [
    path("annotate/", plans.annotate, name="annotate"),
    path("models/", plans.models, name="models"),
    path("models/routes/", routes.routes, name="routes"),
    path("models/takes/", takes.all_takes, name="all-takes"),
    path("models/routes/<str:route>/test/", routes.test_route, name="test-route"),
    path("jobs/<int:job_id>/calls/", calls.calls, name="calls"),
    path("jobs/<int:job_id>/budget/", calls.raise_budget, name="raise-budget"),
    path("images/<int:image_id>/takes/", takes.takes, name="takes"),
    path("images/<int:image_id>/takes/<int:take_id>/keep/", takes.keep, name="keep-take"),
]
