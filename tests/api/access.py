RULES = {
    "viewer": "api-jobs GET, api-job GET, api-job-items GET",
    "lead": "api-cancel-job, api-retry-job",
}


def furnish(project, user, values):
    return {}
