"""Gives STRAP objects their coarser levels from the parents that a project's labels have."""

from collections.abc import Mapping

from judging.strap.inventory import Level, Object
from judging.taxonomy import ancestors, coarser_labels

Parents = Mapping[str, str]


def with_levels(entry: Object, parents: Parents) -> Object:
    """The object with its label's parents as its coarser levels, unless someone has written levels of their own."""
    label, tree = entry.basic_label, entry.hierarchy
    if not (tree and label in parents and [one.label for one in tree.coarser_levels] in ([], coarser_labels(label))):
        return entry
    chain = [label, *ancestors(label, parents.get)]
    names = list(dict.fromkeys([*chain, *coarser_labels(chain[-1])]))[1:]
    levels = [Level(label=name, confidence=tree.basic_confidence) for name in names]
    return entry.model_copy(update={"hierarchy": tree.model_copy(update={"coarser_levels": levels})})
