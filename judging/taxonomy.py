"""Wider classes for the labels that detectors trained on COCO give."""

from collections.abc import Callable, Iterable

COCO_CLASSES = 80
_CHILDREN = {
    "living thing": "person, animal, plant",
    "animal": "mammal, bird",
    "mammal": "cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe",
    "plant": "potted plant",
    "vehicle": "road vehicle, airplane, train, boat",
    "road vehicle": "bicycle, car, motorcycle, bus, truck",
    "street fixture": "traffic light, fire hydrant, street sign, stop sign, parking meter",
    "accessory": "bag, umbrella, eye glasses",
    "bag": "backpack, handbag, suitcase",
    "clothing": "hat, shoe, tie",
    "sports equipment": "frisbee, skis, snowboard, sports ball, baseball bat, baseball glove, skateboard, "
    "surfboard, tennis racket",
    "toy": "kite, teddy bear",
    "container": "bottle, vase",
    "tableware": "plate, wine glass, cup, bowl, cutlery",
    "cutlery": "fork, knife, spoon",
    "food": "fruit, vegetable, prepared food",
    "fruit": "banana, apple, orange",
    "vegetable": "broccoli, carrot",
    "prepared food": "sandwich, hot dog, pizza, donut, cake",
    "furniture": "seat, table, bed, mirror",
    "seat": "bench, chair, couch",
    "table": "dining table, desk",
    "building part": "window, door",
    "plumbing fixture": "toilet, sink",
    "device": "electronic device, appliance, clock",
    "electronic device": "tv, laptop, mouse, remote, keyboard, cell phone",
    "appliance": "kitchen appliance, hair drier",
    "kitchen appliance": "microwave, oven, toaster, refrigerator, blender",
    "publication": "book",
    "tool": "scissors, toothbrush",
}
_PARENT = {child: parent for parent, children in _CHILDREN.items() for child in children.split(", ")}
# Some checkpoints, such as RT-DETRv2's and D-FINE's, spell six of COCO's classes as Pascal VOC does.
COCO_NAMES = {
    "aeroplane": "airplane",
    "diningtable": "dining table",
    "motorbike": "motorcycle",
    "pottedplant": "potted plant",
    "sofa": "couch",
    "tvmonitor": "tv",
}


def usual_names(labels: Iterable[str]) -> dict[str, str]:
    """COCO's name for each of a detector's classes, if they are COCO's. Any other model keeps its own names."""
    names = {label: COCO_NAMES.get(label.casefold(), label) for label in labels}
    is_coco = sum(name.casefold() in _PARENT for name in names.values()) >= COCO_CLASSES
    return names if is_coco else {label: label for label in names}


def coarser_labels(label: str) -> list[str]:
    """The closest first. Empty for a label that is not in the table."""
    parent = _PARENT.get(COCO_NAMES.get(label.casefold(), label.casefold()))
    return [parent, *coarser_labels(parent)] if parent else []


def ancestors(label: str, parent_of: Callable[[str], str | None]) -> list[str]:
    """The closest first. It stops short of any name that would come round again."""
    chain = [label]
    while (parent := parent_of(chain[-1])) and parent not in chain:
        chain.append(parent)
    return chain[1:]
