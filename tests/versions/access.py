from tests.versions.build import make_version

RULES = {
    "viewer": "versions GET, version GET, compare-versions GET, api-versions GET, api-version GET, "
    "api-version-images GET, api-compare-versions GET, api-version-changes GET, "
    "by-label GET, filter-suggestions GET, api-image-tags GET, api-label-counts GET",
    "lead": "add-version, api-versions, api-arrange",
    "owner": "delete-version, api-version DELETE",
}


def furnish(project, user, values):
    return {"version_id": make_version(project).pk}
