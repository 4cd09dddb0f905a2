RULES = {"viewer": "certificates GET"}


def furnish(project, user, values):
    return {}
