"""The pages for clips, their coverage and the catalogue."""
