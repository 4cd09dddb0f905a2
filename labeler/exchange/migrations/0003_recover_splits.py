from typing import Any

from django.db import migrations

from labeler.exchange.archive.upgrade_rows import upgrade_rows


def recover(apps: Any, editor: Any) -> None:
    upgrade_rows(*(apps.get_model("datasets", name).objects.all() for name in ("Image", "Annotation", "Mark")))


class Migration(migrations.Migration):
    dependencies = [("exchange", "0002_image_fields"), ("datasets", "0005_keypoints_and_left_out")]
    operations = [migrations.RunPython(recover, migrations.RunPython.noop)]
