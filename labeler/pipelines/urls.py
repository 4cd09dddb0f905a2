from django.urls import path

from labeler.api import route
from labeler.pipelines import api, clicks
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
project_api = [
    route("routes/", api.list_routes, name="api-routes"),
    route("routes/<str:route>/test/", api.test_route, name="api-test-route"),
    route("plans/estimate/", api.estimate_plan, name="api-estimate"),
    route("plans/start/", api.start_plan, name="api-start-plan"),
    route("pipeline/", api.get_pipeline, api.put_pipeline, api.delete_pipeline, name="api-pipeline"),
    route("jobs/<int:job_id>/calls/", api.list_calls, name="api-calls"),
    route("jobs/<int:job_id>/budget/", api.get_budget, api.put_budget, name="api-budget"),
    route("images/<int:image_id>/takes/", api.list_takes, name="api-takes"),
    route("images/<int:image_id>/takes/<int:take_id>/keep/", api.keep_take, name="api-keep-take"),
]
lease_api = [route("segment/", clicks.segment_clicks, name="api-segment")]
