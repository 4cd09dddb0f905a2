RULES = {"viewer": "export GET", "lead": "import-dry-run"}


def furnish(project, user, values):
    return {}
