"""Gold in queues. What a reviewer is shown and what they answer is stored as JSON, apart from the image's own rows."""
