RULES = {"viewer": "export GET, export-preview, api-export-preview", "lead": "import-dry-run, api-abandon-import"}


def furnish(project, user, values):
    return {}
