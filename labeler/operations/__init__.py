"""Running Truemark: its processes, probes, metrics, audit and backups."""
