from labeler.deleting.bin_images import delete_images
from tests.build import make_image

RULES = {
    "lead": "bin GET, restore-images, delete-image, undo-job, api-bin GET, api-bin, api-restore-images, "
    "api-bin-thumbnail GET, api-undo-job",
    "owner": "erase-images GET, erase-images, api-erase-images, project-settings GET, project-settings, "
    "delete-project, api-project DELETE",
}


def furnish(project, user, values):
    image = make_image(project, "deleted.png")
    delete_images(project, [image.pk], user)
    return {"deleted_id": image.pk}
