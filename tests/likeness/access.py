from labeler.datasets.models import Mark

RULES = {
    "viewer": "search GET, search-progress, api-search GET, api-search-images GET, api-odd-marks GET, "
    "api-similar-marks GET, api-similar-images GET, "
    "health GET, health-images GET, api-health GET, api-health-images GET, api-estimates GET",
    "reviewer": "decide-found, api-decide-marks, health-audit GET, api-take-drawn, api-answer-drawn",
    "lead": "prepare-search, api-search, draw-accepted, drop-estimate, api-estimates, api-drop-estimate DELETE",
}
BODIES = {"api-answer-drawn": {"answer": "accept"}}


def furnish(project, user, values):
    estimate = project.error_estimates.create(accepted=1)
    return {
        "estimate_id": estimate.pk,
        "drawn_id": estimate.drawn.create(mark=Mark.objects.get(pk=values["mark_id"])).pk,
    }
