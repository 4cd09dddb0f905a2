from enum import IntEnum


class Stage(IntEnum):
    """The order in which an import's files are read. Of two that mark one image, the later becomes current."""

    ARCHIVE = 0
    CONTEXT = 1  # what other files look up, such as a list of classes
    IMAGE = 2
    ARRIVAL = 3  # holds back the rest until every file has arrived
    LEGEND = 4
    MASK = 5
    MARKS = 6
    RESULTS = 7  # these refer to ids that other files give
    LAST = 8  # what is left to do for the images, once every file has been read
