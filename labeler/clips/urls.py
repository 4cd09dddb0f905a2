from django.urls import path

from labeler.api import route
from labeler.clips import api
from labeler.clips.pages import catalogue, clip, clips

project_pages = [
    path("clips/", clips.clips, name="clips"),
    path("clips/coverage/", clips.coverage, name="coverage"),
    path("clips/coverage/queue/", clips.queue_gaps, name="queue-gaps"),
    path("clips/<int:clip_id>/", clip.clip, name="clip"),
    path("clips/<int:clip_id>/identify/", clip.identify, name="identify"),
    path("clips/<int:clip_id>/accept/", clip.accept, name="accept-clip"),
    path("clips/<int:clip_id>/rename/", clip.rename, name="rename-clip"),
    path("clips/catalogue/", catalogue.catalogue, name="catalogue"),
    path("clips/catalogue/new/", catalogue.catalogue_object, name="new-object"),
    path("clips/catalogue/<int:object_id>/", catalogue.catalogue_object, name="catalogue-object"),
]

project_api = [
    route("catalogue/", api.list_catalogue, api.add_catalogue_object, name="api-catalogue"),
    route("catalogue/<int:object_id>/", api.put_catalogue_object, api.delete_catalogue_object, name="api-object"),
    route("clips/", api.list_clips, name="api-clips"),
    route("clips/gap-queue/", api.queue_coverage_gaps, name="api-gap-queue"),
    route("clips/<int:clip_id>/", api.get_clip, api.name_clip, name="api-clip"),
    route("clips/<int:clip_id>/frames/", api.list_clip_frames, name="api-clip-frames"),
    route("clips/<int:clip_id>/accept/", api.accept_clip, name="api-accept-clip"),
    route("clips/<int:clip_id>/indices/<int:index>/", api.identify_index, name="api-clip-index"),
    route("clips/<int:clip_id>/indices/<int:index>/reject/", api.reject_index, name="api-reject-index"),
]
