from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac


class User(AbstractUser):
    """An account. A superuser is the operator, who is an owner of every project. `email` is confirmed, or empty."""

    # Changed on deactivation, so that old sessions and links stay ended if the person comes back.
    session_salt = models.CharField(max_length=32, blank=True, default="")
    last_mailed = models.DateTimeField(null=True, blank=True)  # a reset or a confirmation, which are rate-limited

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        # Django's own salt, so that sessions from before `session_salt` go on.
        salt = "django.contrib.auth.models.AbstractBaseUser.get_session_auth_hash"
        return salted_hmac(salt, self.password + self.session_salt, secret, algorithm="sha256").hexdigest()


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=8)  # the first characters, to tell tokens apart
    created = models.DateTimeField(auto_now_add=True)
    last_used = models.DateTimeField(null=True)
    expires = models.DateTimeField(null=True)
    project = models.ForeignKey("projects.Project", models.CASCADE, null=True, related_name="+")  # the only one
    is_read_only = models.BooleanField(default=False)

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= timezone.now()


class Identity(models.Model):
    """Who someone is to an OpenID Connect provider. Names and addresses can be reused, so they never identify."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.TextField()
    subject = models.TextField()
    # By project id: the role that their groups gave, and the one that they had without it, or null.
    granted = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_an_identity")]
