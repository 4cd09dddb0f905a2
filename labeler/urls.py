from django.contrib.auth.views import LogoutView
from django.urls import include, path

from labeler.accounts import views as accounts
from labeler.certificates import urls as certificates
from labeler.clips import urls as clips
from labeler.datasets import views as datasets
from labeler.exchange import pages as exchange
from labeler.gallery import views as gallery
from labeler.home import views as home
from labeler.jobs import views as jobs
from labeler.pipelines import urls as pipelines
from labeler.projects import views as projects
from labeler.quality import urls as quality
from labeler.questions import urls as questions
from labeler.review.pages import crops, disputes, editor, grid, history, queues

project_pages = [
    path("", home.overview, name="overview"),
    path("progress/", home.progress, name="progress"),
    path("export/", exchange.export, name="export"),
    path("images/", gallery.gallery, name="gallery"),
    path("images/walk/", gallery.walk, name="walk"),
    path("images/bulk/", gallery.bulk, name="bulk"),
    path("images/<int:image_id>/", editor.edit_image, name="edit-image"),
    path("images/<int:image_id>/masks/", datasets.masks, name="masks"),
    path("images/<int:image_id>/history/", history.history, name="history"),
    path("images/<int:image_id>/restore/", history.restore, name="restore"),
    path("review/", editor.review, name="review"),
    path("grid/", grid.grid, name="grid"),
    path("grid/crop/", crops.crop, name="grid-crop"),
    path("grid/next/", grid.next_sheet, name="grid-next"),
    path("queues/", queues.queues, name="queues"),
    path("queues/new/", queues.save_queue, name="save-queue"),
    path("queues/unskip/", queues.unskip, name="unskip"),
    path("queues/<int:queue_id>/delete/", queues.delete_queue, name="delete-queue"),
    path("disputes/<int:image_id>/", disputes.dispute, name="dispute"),
    path("jobs/", jobs.jobs, name="jobs"),
    path("jobs/<int:job_id>/", jobs.job, name="job"),
    path("jobs/<int:job_id>/cancel/", jobs.cancel, name="cancel-job"),
    path("jobs/<int:job_id>/retry/", jobs.retry, name="retry-job"),
    path("jobs/<int:job_id>/import/", exchange.import_dry_run, name="import-dry-run"),
    path("jobs/<int:job_id>/download/", exchange.download, name="download"),
    path("labels/", datasets.labels, name="labels"),
    path("labels/change/", datasets.change_labels, name="change-labels"),
    path("guidelines/", projects.guidelines, name="guidelines"),
    path("team/", projects.team, name="team"),
    path("team/invite/", projects.invite, name="invite"),
    path("team/invitations/<int:invitation_id>/withdraw/", projects.withdraw, name="withdraw-invitation"),
    path("team/<int:user_id>/", projects.change_member, name="change-member"),
    path("team/<int:user_id>/sign-in-link/", projects.let_back_in, name="let-back-in"),
    *certificates.project_pages,
    *clips.project_pages,
    *pipelines.project_pages,
    *quality.project_pages,
    *questions.project_pages,
]

urlpatterns = [
    path("", home.projects, name="projects"),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-in/<int:user_id>/<str:token>/", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/", accounts.add_token, name="add-token"),
    path("account/tokens/<int:token_id>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("join/<str:secret>/", projects.join, name="join"),
    path("projects/<str:project>/", include(project_pages)),
    path("api/v1/", include("labeler.api_urls")),
]
