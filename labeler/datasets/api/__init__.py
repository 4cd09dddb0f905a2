"""The endpoints for image files and labels."""
