from django.urls import path

from labeler.api import route
from labeler.quality import api
from labeler.quality.pages import compare, figures, gold, items

project_pages = [
    path("quality/", figures.quality, name="quality"),
    path("quality/reviews/", items.reviews, name="quality-reviews"),
    path("quality/attempts/", items.attempts, name="quality-attempts"),
    path("quality/crops/", items.crops, name="quality-crops"),
    path("quality/opinions/", items.opinions, name="quality-opinions"),
    path("quality/outcomes/", items.outcomes, name="quality-outcomes"),
    path("quality/spending/", items.spending, name="quality-spending"),
    path("quality/compare/", compare.comparison, name="compare"),
    path("quality/compare/images/", compare.compared_images, name="compare-images"),
    path("quality/gold/", gold.gold, name="gold"),
    path("quality/gold/change/", gold.change_gold, name="change-gold"),
]
project_api = [
    route("gold/", api.list_gold, api.add_gold, name="api-gold"),
    route("gold/rates/", api.get_gold_rates, api.put_gold_rates, name="api-gold-rates"),
    route("gold/<int:image_id>/", api.delete_gold, name="api-gold-image"),
    route("quality/", api.get_quality, name="api-quality"),
    route("quality/sources/", api.list_sources, name="api-quality-sources"),
    route("quality/comparison/", api.get_comparison, name="api-comparison"),
]
