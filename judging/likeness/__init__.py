"""What looks like what: vectors of pictures, their nearest neighbours, and copies of a picture."""
