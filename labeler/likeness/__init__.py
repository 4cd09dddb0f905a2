"""What looks like what: embeddings, their index, near-duplicate images and search by likeness."""
