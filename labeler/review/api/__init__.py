"""The endpoints for annotations, history, queues, leases and disputes."""
