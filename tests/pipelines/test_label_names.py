"""Detectors give the names that people asked for, and that the rest of Truemark knows."""

from types import SimpleNamespace

import pytest
from PIL import Image

from judging.routes.config import Route
from judging.routes.model import back_end
from judging.taxonomy import COCO_NAMES, coarser_labels, usual_names


def test_cocos_classes_in_vocs_spelling_get_cocos_names_and_a_teams_own_stay(detector):
    coco = back_end(detector).known_labels(detector)
    voc = {usual: other for other, usual in COCO_NAMES.items()}
    assert set(usual_names(voc.get(name, name) for name in coco).values()) == coco > voc.keys()
    assert (usual_names(["sofa", "lamp"])["sofa"], coarser_labels("sofa")) == ("sofa", ["seat", "furniture"])


def test_a_detector_that_scores_tokens_gives_the_prompts_own_phrases(detector, monkeypatch):
    """Grounding DINO's outputs are made by hand here, since it is 700 MB."""
    import torch
    from transformers import BatchFeature, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "fork", "##lift", "pallet", "hard", "hat"]
    tokenizer = BertTokenizer(vocab={word: index for index, word in enumerate(words)})
    found = [{"fork": 0.8}, {"##lift": 0.5, "pallet": 0.6}, {"hat": 0.2}, {".": 0.9, "[SEP]": 0.9}]

    def processor(text, images, **options):
        return BatchFeature(dict(tokenizer(text, **options)))

    def model(input_ids, **inputs):
        tokens = tokenizer.convert_ids_to_tokens(input_ids[0])
        chances = torch.tensor([[[query.get(token, 0.01) for token in tokens] for query in found]])
        return SimpleNamespace(logits=chances.logit(), pred_boxes=torch.tensor([[[0.5, 0.25, 0.2, 0.1]] * 4]))

    processor.tokenizer, model.device, model.config = tokenizer, "cpu", SimpleNamespace(max_text_len=256)
    module = back_end(route := Route(name="dino", kind="open-detector", model="m"))
    monkeypatch.setattr(module, "load", lambda route: (processor, model))
    detections = module.detect(route, Image.new("RGB", (60, 40)), 0.15, ["forklift", "pallet", "Hard Hat"])
    assert [(one.label, one.score) for one in detections] == [("forklift", 0.8), ("pallet", 0.6), ("Hard Hat", 0.2)]
    assert detections[0].box == pytest.approx((0.4, 0.2, 0.6, 0.3))
