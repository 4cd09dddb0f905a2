"""The filter and the order in a gallery's address, and the fields that show them."""

import functools
from dataclasses import dataclass

from django import forms
from django.http import QueryDict
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString, mark_safe

from labeler.datasets.filters import FilterForm, Filters
from labeler.datasets.sort_images import Sort
from labeler.review.pages.queues import QueueForm

MAIN = ("name", "state", "split", "label", "image_tag", "import_job", "sort")
LONGEST_KEPT = 200  # characters of a field's value


class GalleryForm(FilterForm):
    sort = forms.ChoiceField(required=False, choices=Sort.choices, label="Order")


MORE = tuple(name for name in GalleryForm.base_fields if name not in MAIN)


class _RenderedOnce(forms.BoundField):
    @functools.cached_property
    def _html(self) -> SafeString:
        return super().__str__()

    def __str__(self) -> SafeString:
        return self._html


class _EmptyQueueForm(QueueForm):
    bound_field_class = _RenderedOnce


@functools.cache
def empty_queue_form() -> QueueForm:
    """The form for a new queue. It is the same on every page, so it is rendered once."""
    return _EmptyQueueForm(auto_id="queue-%s")


@dataclass(frozen=True)
class Choice:
    given: dict[str, str]  # as they were typed, without the empty ones
    filters: Filters
    sort: Sort
    errors: list[str]

    @property
    def query(self) -> str:
        return urlencode(self.filters | ({} if self.sort == Sort.NAME else {"sort": self.sort.value}))

    @property
    def uses_more(self) -> bool:
        return not self.given.keys().isdisjoint(MORE)

    def main_fields(self) -> SafeString:
        return self._fields(MAIN)

    def more_fields(self, *, with_findings: bool) -> SafeString:
        return self._fields(tuple(name for name in MORE if name != "finding" or with_findings or name in self.given))

    def _fields(self, names: tuple[str, ...]) -> SafeString:
        values = ((name, self.given.get(name, "")) for name in names)
        return mark_safe("".join((_kept_field if len(v) <= LONGEST_KEPT else _field)(name, v) for name, v in values))


def read_choice(data: QueryDict) -> Choice:
    """Reads only the fields that are filled in, which is far quicker than a form that copies and checks them all."""
    given = {name: value for name in GalleryForm.base_fields if (value := data.get(name))}
    values, errors = {}, []
    for name, value in given.items():
        try:
            values[name] = GalleryForm.base_fields[name].clean(value)
        except forms.ValidationError as error:
            errors.append(f"{GalleryForm()[name].label}: {error.messages[0]}")
    sort = Sort(values.pop("sort", Sort.NAME))
    return Choice(given, {name: value for name, value in values.items() if value not in ("", None)}, sort, errors)


def _field(name: str, value: str) -> SafeString:
    field = GalleryForm(initial={name: value})[name]
    return format_html('<div class="field"><label for="{}">{}</label>{}</div>', field.id_for_label, field.label, field)


# Rendering the widgets took longer than finding and drawing the images.
_kept_field = functools.lru_cache(1024)(_field)
