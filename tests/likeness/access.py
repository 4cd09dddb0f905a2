RULES = {
    "viewer": "search GET, search-progress, api-search GET, api-search-images GET, api-odd-marks GET, "
    "api-similar-marks GET, api-similar-images GET",
    "reviewer": "decide-found, api-decide-marks",
    "lead": "prepare-search, api-search",
}


def furnish(project, user, values):
    return {}
