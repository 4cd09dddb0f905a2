RULES = {"viewer": "export GET", "lead": "import-dry-run, api-abandon-import"}


def furnish(project, user, values):
    return {}
