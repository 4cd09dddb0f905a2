"""The record of what has happened in a project, from which notices and webhooks are sent."""
