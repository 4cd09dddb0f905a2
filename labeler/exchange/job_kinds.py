from labeler.jobs.kinds import JobKind, register
from labeler.jobs.models import Lane

IMPORT = register(
    JobKind(
        "import",
        "labeler.exchange.imports.read_files.import_item",
        adds_images=True,
        is_undoable=True,
        template="exchange/import_job.html",
    )
)
DRY_RUN = register(
    JobKind(
        "dry-run",
        "labeler.exchange.imports.read_files.import_item",
        changes_project=False,
        template="exchange/dry_run_job.html",
    )
)
EXPORT = register(
    JobKind(
        "export",
        "labeler.exchange.exports.write_exports.export_item",
        Lane.EXPORTS,
        is_personal=True,
        changes_project=False,
        template="exchange/export_job.html",
    )
)
