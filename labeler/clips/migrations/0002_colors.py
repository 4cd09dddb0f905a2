from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("clips", "0001_initial")]

    operations = [migrations.RenameField("catalogueobject", "colours", "colors")]
