from django.urls import path

from labeler.api import route
from labeler.learning import api, find_alike, pages

project_pages = [
    path("learning/", pages.learning, name="learning"),
    path("learning/begin/", pages.begin, name="begin-learning"),
    path("learning/train/", pages.train, name="train"),
    path("learning/loop/", pages.switch_loop, name="switch-loop"),
    path("learning/<int:number>/", pages.learned_model, name="learned-model"),
    path("learning/<int:number>/use/", pages.use_model, name="use-model"),
    path("learning/<int:number>/try/", pages.try_model, name="try-model"),
]
project_api = [
    route("learned-models/", api.list_learned_models, api.train_model, name="api-learned-models"),
    route("learned-models/<int:number>/", api.get_learned_model, name="api-learned-model"),
    route("learned-models/<int:number>/use/", api.use_learned_model, name="api-use-model"),
    route("learned-models/<int:number>/download/", api.download_learned_model, name="api-download-model"),
    route("loop/", api.get_loop, api.put_loop, name="api-loop"),
]
lease_api = [route("alike/", find_alike.find_alike, name="api-alike")]
