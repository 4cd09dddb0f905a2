"""Jobs in which a model marks images."""
