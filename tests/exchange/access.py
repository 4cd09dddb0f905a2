RULES = {
    "viewer": "export GET, export-preview, api-import-report GET, api-export-preview",
    "lead": "import-dry-run, api-abandon-import",
}


def furnish(project, user, values):
    return {"import_job_id": project.jobs.create(kind="import", title="Import", settings={"dry_run": True}).pk}
