RULES = {
    "lead": "quality GET, quality-reviews GET, quality-attempts GET, quality-crops GET, quality-opinions GET, "
    "quality-outcomes GET, quality-spending GET, gold GET, gold, change-gold, api-gold GET, api-gold, "
    "api-gold-rates GET, api-gold-rates PUT, api-gold-image DELETE, api-quality GET, "
    "compare GET, compare-images GET, api-quality-sources GET, api-comparison GET"
}
BODIES = {"api-gold-rates": {"gold_rate": 0, "planted_rate": 0.5}}


def furnish(project, user, values):
    return {}
