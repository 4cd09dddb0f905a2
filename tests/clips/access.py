from labeler.clips.catalogue import add_object

RULES = {
    "viewer": "clips GET, coverage GET, clip GET, catalogue GET, api-catalogue GET, api-clips GET, api-clip GET, "
    "api-clip-frames GET",
    "reviewer": "identify, api-clip-index PUT, api-reject-index",
    "lead": "queue-gaps, accept-clip, rename-clip, new-object GET, new-object, catalogue-object GET, "
    "catalogue-object, api-catalogue, api-object PUT, api-object DELETE, api-gap-queue, api-clip PUT, api-accept-clip",
}
BODIES = {
    "api-object": {"name": "cup"},
    "api-clip": {"scene": "a", "phase": "0"},
    "api-clip-index": {"source_id": None},
}


def furnish(project, user, values):
    clip = project.clips.create(name="scene001/0", scene="scene001", phase="0")
    clip.frames.create(number=0, name="00000", image_id=values["image_id"])
    return {"clip_id": clip.pk, "index": 1, "object_id": add_object(project, "mug", colors=["red"]).pk}
