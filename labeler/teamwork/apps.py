from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save


class TeamworkConfig(AppConfig):
    name = "labeler.teamwork"

    def ready(self) -> None:
        """Listens for changes in the apps below this one, which cannot call it."""
        from labeler.projects.models import Membership
        from labeler.review.reservations import work_returned
        from labeler.teamwork.leave_projects import after_removal, after_role_change
        from labeler.teamwork.threads import pin_comments

        work_returned.connect(pin_comments)
        post_save.connect(after_role_change, Membership)
        post_delete.connect(after_removal, Membership)
