"""Runs models on a project's images, as jobs with a budget and a record of every call."""
