from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("certificates", "0002_whole_images_and_ladders")]

    operations = [migrations.RenameField(model_name="certificate", old_name="rungs", new_name="ladders")]
