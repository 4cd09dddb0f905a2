"""Marks that a script brings from a model of its own."""

import hashlib
import json
from collections.abc import Sequence

from django.db import transaction

from judging.marks import Mark
from judging.strap.inventory import Scene
from labeler.accounts.models import User
from labeler.datasets.annotations import propose_marks
from labeler.datasets.models import Annotation, Kind, Who
from labeler.datasets.state import lock_image
from labeler.review.submission import Submission, resolve


@transaction.atomic
def propose_once(image_id: int, model: str, marks: Sequence[Mark], scene: Scene | None, sender: User) -> Annotation:
    """A script that lost its connection sends them again, and that must not store them twice."""
    numbered = {str(number): mark for number, mark in enumerate(marks, start=1)}
    resolve(Submission(added=numbered), None)  # refuses what it would refuse from a reviewer
    content = [model, [mark.model_dump(mode="json") for mark in marks], scene and scene.model_dump()]
    source = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    stored = lock_image(image_id).annotations.filter(source=source).first()
    return stored or propose_marks(image_id, marks, scene, Who(Kind.MODEL, model, sender), source)
