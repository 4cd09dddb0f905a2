"""An example of a judge of one's own. pyproject.toml registers it as `glare`."""

import numpy as np
import scipy  # which loads `ndimage` on first use, and not at the start of every command

from judging.steps.own_judges import Context


def glare(ctx: Context) -> tuple[str, str]:
    """Rejects a picture with a burnt-out patch over 0.5% of its area, and marks each one."""
    burnt = np.asarray(ctx.picture).min(axis=2) >= 250
    height, width = burnt.shape
    for rows, columns in scipy.ndimage.find_objects(scipy.ndimage.label(burnt)[0]):
        if burnt[rows, columns].sum() > 0.005 * burnt.size:
            box = [columns.start / width, rows.start / height, columns.stop / width, rows.stop / height]
            ctx.annotate(shape="box", box=box, label="burnt out", tag="issue")
    return ("reject", "parts are burnt out") if ctx.evidence else ("accept", "")
