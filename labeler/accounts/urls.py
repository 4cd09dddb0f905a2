from django.contrib.auth.views import LogoutView
from django.urls import path

from labeler.accounts import pages

root_pages = [
    path("sign-in/", pages.SignIn.as_view(), name="sign-in"),
    path("sign-in/<int:user_id>/<str:token>/", pages.sign_in_by_link, name="sign-in-link"),
    path("account/", pages.account, name="account"),
    path("account/tokens/", pages.add_token, name="add-token"),
    path("account/tokens/<int:token_id>/revoke/", pages.revoke_token, name="revoke-token"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]
