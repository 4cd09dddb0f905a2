"""Questions about images, whose answers come with witness marks."""
