RULES = {"viewer": "all-takes GET", "lead": "routes GET"}


def furnish(project, user, values):
    return {}
