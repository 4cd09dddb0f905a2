from django.contrib.auth.views import LogoutView
from django.urls import path

from labeler.accounts import pages

root_pages = [
    path("sign-in/", pages.SignIn.as_view(), name="sign-in"),
    path("sign-in/<int:user_id>/<str:token>/", pages.sign_in_by_link, name="sign-in-link"),
    path("sign-in/forgot/", pages.forgot_password, name="forgot-password"),
    path("sign-in/reset/<str:uidb64>/<str:token>/", pages.ResetPassword.as_view(), name="reset-password"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]
