from tests.learning.build import add_model

RULES = {
    "viewer": "learning GET, learned-model GET, api-learned-models GET, api-learned-model GET, api-loop GET",
    "reviewer": "api-alike",
    "lead": "begin-learning, train, switch-loop, use-model, try-model, api-learned-models, api-use-model, "
    "api-download-model GET, api-loop PUT",
}
BODIES = {"api-loop": {"keeps_learning": False}}


def furnish(project, user, values):
    return {"number": add_model(project, number=project.pk, in_use=False).number}
