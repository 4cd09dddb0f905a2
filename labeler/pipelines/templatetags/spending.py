from django import template

from judging.money import dollars
from labeler.pipelines.budgets import budget_to_finish

register = template.Library()
register.filter(dollars)
register.filter(budget_to_finish)
