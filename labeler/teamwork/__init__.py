"""Assignments, approval, threads and the inbox."""
