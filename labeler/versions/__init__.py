"""Named, frozen states of a data set."""
