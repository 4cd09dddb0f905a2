"""Reviews by a certificate named it only in their judge, as "certificate 7"."""

from typing import Any

from django.db import migrations
from django.db.models import BigIntegerField
from django.db.models.functions import Cast, Substr


def link_certificates(apps: Any, schema_editor: Any) -> None:
    given = apps.get_model("datasets", "Review").objects.filter(action__in=["certify", "revoke"])
    given.update(certificate=Cast(Substr("judge", len("certificate ") + 1), BigIntegerField()))


class Migration(migrations.Migration):
    dependencies = [("datasets", "0003_review_certificate")]
    operations = [migrations.RunPython(link_certificates, migrations.RunPython.noop)]
