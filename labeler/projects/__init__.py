"""Projects, their members and their invitations."""
