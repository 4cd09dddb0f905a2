"""Generated pictures whose questions have a known answer."""
