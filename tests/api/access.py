from labeler.datasets.models import Image, Label
from labeler.pipelines.models import Spending

RULES = {
    "signed in": "api-me GET, api-projects GET, api-projects, api-accept-invitation",
    "viewer": "api-project GET, api-progress GET, api-members GET, api-labels GET, api-label GET, api-images GET, "
    "api-image GET, api-history GET, api-version GET, api-annotations GET, api-annotation GET, api-marks GET, "
    "api-mark GET, api-verdicts GET, api-verdict GET, api-default-queue GET, api-queues GET, api-queue GET, "
    "api-drafts GET, api-disputes GET, api-jobs GET, api-job GET, api-job-items GET, api-calls GET, api-budget GET, "
    "api-takes GET, api-formats GET, api-export, api-download GET, api-export-image GET",
    "reviewer": "api-skips DELETE, api-sheet, api-draft PUT",
    "lead": "api-project PATCH, api-labels, api-rename-label, api-separate-label, api-label-digit PUT, api-bulk, "
    "api-restore, api-annotations, api-queues, api-queue DELETE, api-dispute GET, api-settle, api-cancel-job, "
    "api-retry-job, api-routes GET, api-test-route, api-estimate, api-start-plan, api-pipeline GET, api-pipeline PUT, "
    "api-pipeline DELETE, api-budget PUT, api-keep-take, api-confirm-import",
    "owner": "api-member PATCH, api-member DELETE, api-invitations GET, api-invitations, api-invitation DELETE",
}
BODIES = {
    "api-rename-label": {"name": "x"},
    "api-label-digit": {"digit": 1},
    "api-restore": {"key": "a1", "version": 0},
    "api-annotations": {"author": "x", "marks": []},
    "api-settle": {"seen": [1], "follow": 1},
    "api-budget": {"budget": 1},
    "api-person": {"is_active": True},
    "api-member": {"role": "lead"},
}


def furnish(project, user, values):
    annotation_id = Image.objects.get(pk=values["image_id"]).annotation_id
    Spending.objects.create(job_id=values["job_id"], budget=1)
    return {
        "label_id": Label.objects.filter(project=project).first().pk,
        "annotation_id": annotation_id,
        "format_name": "coco",
        "version_key": f"a{annotation_id}",
    }
