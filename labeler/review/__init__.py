"""Queues, leases, drafts, and what happens when a reviewer submits."""
