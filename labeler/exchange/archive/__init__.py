"""A whole project, with its history, in a form that restores on another install."""
