"""The bin, erasing for good, undoing jobs, and renaming and deleting projects."""
