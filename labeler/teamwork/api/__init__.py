"""The endpoints for assignments, approval, threads, the inbox and the report."""
