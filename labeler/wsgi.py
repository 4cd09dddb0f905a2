import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "labeler.settings")
application = get_wsgi_application()

from labeler.jobs.convert_pictures import leave_to_workers  # noqa: E402 (it needs the apps, which are loaded above)

leave_to_workers()
