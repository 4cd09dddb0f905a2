from django.urls import path

from labeler.api import route
from labeler.teams import api
from labeler.teams.pages import account, people, single_sign_on, team

root_pages = [
    path("account/", account.account, name="account"),
    path("account/tokens/", account.add_token, name="add-token"),
    path("account/tokens/<int:token_id>/revoke/", account.revoke_token, name="revoke-token"),
    path("account/email/", account.change_email, name="change-email"),
    path("account/email/<str:token>/", account.confirm_email, name="confirm-email"),
    path("account/connect/", single_sign_on.connect, name="sso-connect"),
    path("sign-in/sso/", single_sign_on.start, name="sso-start"),
    path("sign-in/sso/callback/", single_sign_on.callback, name="sso-callback"),
    path("people/", people.people, name="people"),
    path("people/<int:user_id>/", people.change_person, name="change-person"),
    path("join/<str:secret>/", team.join, name="join"),
]
project_pages = [
    path("guidelines/", team.guidelines, name="guidelines"),
    path("team/", team.team, name="team"),
    path("team/invite/", team.invite, name="invite"),
    path("team/invitations/<int:invitation_id>/withdraw/", team.withdraw, name="withdraw-invitation"),
    path("team/<int:user_id>/", team.change_member, name="change-member"),
    path("team/<int:user_id>/sign-in-link/", team.let_back_in, name="let-back-in"),
]
root_api = [
    route("me/", api.get_me, name="api-me"),
    route("people/", api.list_people, name="api-people"),
    route("people/<int:user_id>/", api.change_person, name="api-person"),
    route("projects/", api.list_projects, api.add_project, name="api-projects"),
    route("invitations/accept/", api.accept_invitation, name="api-accept-invitation"),
]
project_api = [
    route("", api.get_project, api.change_project, api.delete_project, name="api-project"),
    route("members/", api.list_members, name="api-members"),
    route("members/<int:user_id>/", api.change_member, api.delete_member, name="api-member"),
    route("invitations/", api.list_invitations, api.add_invitation, name="api-invitations"),
    route("invitations/<int:invitation_id>/", api.withdraw_invitation, name="api-invitation"),
]
