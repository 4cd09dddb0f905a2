"""The Django project: everything that touches the database or HTTP."""
