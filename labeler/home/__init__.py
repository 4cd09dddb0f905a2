"""What spans the other apps: the front pages, and the commands that run the server."""
