"""The review app's part of the API besides leases, one module a topic."""
