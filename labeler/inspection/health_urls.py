from django.urls import path

from labeler.api import route
from labeler.inspection import health_api as api
from labeler.inspection import health_pages as pages

project_pages = [
    path("health/", pages.health, name="health"),
    path("health/images/", pages.health_images, name="health-images"),
    path("health/audit/", pages.audit, name="health-audit"),
    path("health/audit/draw/", pages.draw_marks, name="draw-accepted"),
    path("health/audit/<int:estimate_id>/drop/", pages.drop_audit, name="drop-estimate"),
]
project_api = [
    route("health/", api.get_health, name="api-health"),
    route("health/images/", api.list_health_images, name="api-health-images"),
    route("error-estimates/", api.list_error_estimates, api.add_error_estimate, name="api-estimates"),
    route("error-estimates/<int:estimate_id>/", api.delete_error_estimate, name="api-drop-estimate"),
    route("drawn-marks/next/", api.take_drawn_marks, name="api-take-drawn"),
    route("drawn-marks/<int:drawn_id>/", api.answer_drawn_mark, name="api-answer-drawn"),
]
