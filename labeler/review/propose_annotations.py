"""Marks that a script brings from a model of its own."""

import hashlib
import json
from collections.abc import Sequence

from judging.marks import Mark
from judging.strap.inventory import Scene
from labeler.accounts.models import User
from labeler.datasets.change_images import change_image
from labeler.datasets.models import Annotation, Kind, Who
from labeler.review.submission import Submission, resolve


def propose_once(
    image_id: int, model: str, marks: Sequence[Mark], scene: Scene | None, sender: User, *, beside: bool = False
) -> Annotation:
    """Stores the marks, unless the same are there already: a script that lost its connection sends them again."""
    numbered = {str(number): mark for number, mark in enumerate(marks, start=1)}
    resolve(Submission(added=numbered), None)  # refuses what it would refuse from a reviewer
    content = [model, [mark.model_dump(mode="json") for mark in marks], scene and scene.model_dump()]
    content += ["beside"] if beside else []
    source = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    with change_image(image_id) as change:
        stored = change.image.annotations.filter(source=source).first()
        return stored or change.propose(marks, scene, Who(Kind.MODEL, model, sender), source, beside=beside)
