from django.urls import path

from labeler.api import route
from labeler.teams import api, pages

root_pages = [
    path("join/<str:secret>/", pages.join, name="join"),
]
project_pages = [
    path("guidelines/", pages.guidelines, name="guidelines"),
    path("team/", pages.team, name="team"),
    path("team/invite/", pages.invite, name="invite"),
    path("team/invitations/<int:invitation_id>/withdraw/", pages.withdraw, name="withdraw-invitation"),
    path("team/<int:user_id>/", pages.change_member, name="change-member"),
    path("team/<int:user_id>/sign-in-link/", pages.let_back_in, name="let-back-in"),
]
root_api = [
    route("me/", api.get_me, name="api-me"),
    route("projects/", api.list_projects, api.add_project, name="api-projects"),
    route("invitations/accept/", api.accept_invitation, name="api-accept-invitation"),
]
project_api = [
    route("", api.get_project, api.change_project, name="api-project"),
    route("members/", api.list_members, name="api-members"),
    route("members/<int:user_id>/", api.change_member, api.delete_member, name="api-member"),
    route("invitations/", api.list_invitations, api.add_invitation, name="api-invitations"),
    route("invitations/<int:invitation_id>/", api.withdraw_invitation, name="api-invitation"),
]
