"""The pages and endpoints of a project itself: its settings, guidelines, members and invitations."""
