"""Wider classes for the labels that detectors trained on COCO give."""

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


def coarser_labels(label: str) -> list[str]:
    """The closest first. Empty for a label that is not in the table."""
    parent = _PARENT.get(label.casefold())
    return [parent, *coarser_labels(parent)] if parent else []
