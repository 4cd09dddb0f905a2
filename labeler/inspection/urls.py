from django.urls import path

from labeler.api import route
from labeler.inspection import api, health_urls, pages

project_pages = [
    path("suspects/", pages.suspects, name="suspects"),
    path("suspects/inspect/", pages.inspect, name="inspect"),
    path("suspects/fix/", pages.fix_suspects, name="fix-suspects"),
    path("suspects/answer/", pages.answer, name="answer-suspect"),
    path("suspects/copies/", pages.settle_copies, name="settle-copies"),
    *health_urls.project_pages,
]
project_api = [
    route("inspection/", api.get_inspection, api.inspect_labels, name="api-inspection"),
    route("suspects/", api.list_suspects, name="api-suspects"),
    route("suspects/drop-copies/", api.drop_copies, name="api-drop-copies"),
    route("suspects/move-leaks/", api.move_leaks, name="api-move-leaks"),
    route("suspects/<int:suspect_id>/fix/", api.fix_a_suspect, name="api-fix-suspect"),
    route("suspects/<int:suspect_id>/dismiss/", api.dismiss_a_suspect, name="api-dismiss-suspect"),
    route("suspects/<int:suspect_id>/reopen/", api.reopen_a_suspect, name="api-reopen-suspect"),
    *health_urls.project_api,
]
