"""Turns a scene and a program into a row of Trace's format, and the trace that the row can be checked against."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from judging.questions.bundles import write_prompts
from judging.questions.instances import Row
from judging.questions.programs import Count, SceneIr

ROWS_FILE = "instances.jsonl"
SHARD = "trace_shard_0001.jsonl"
TRACES_FILE = f"traces/{SHARD}"
REWARD_CONTRACT = {
    "annotation": {"id": "bbox_set_soft_iou_v0", "type": "bbox_set"},
    "answer": {"id": "answer_exact_match_v0", "type": "integer"},
    "reward_contract_version": "v0",
}


class Task(NamedTuple):
    domain: str
    scene_id: str
    scope: str
    bundle: str

    @property
    def id(self) -> str:
        return f"task_{self.domain}__{self.scene_id}__{self.scope}"


@dataclass(frozen=True)
class Counting:
    """A counting question before it is answered. Only `record` says what the answer is."""

    task: Task
    query: str
    seed: int
    scene: SceneIr
    program: Count
    slots: dict[str, str]  # for the prompt
    operands: dict[str, Any]
    render: dict[str, Any] = field(default_factory=dict)

    def record(self, image_path: str, image_sha256: str, line: int) -> tuple[Row, Row]:
        """The row, and its trace, which goes on that line of the traces' file."""
        counted = self.program.witnesses(self.scene)
        boxes = [entity["bbox"] for entity in counted]
        prompts, chosen = write_prompts(self.task.bundle, self.query, self.slots, self.seed)
        truth = {
            "answer_gt": {"type": "integer", "value": len(counted)},
            "annotation_gt": {"type": "bbox_set", "value": boxes},
        }
        about = {"task": self.task.id, "query_id": self.query, "instance_seed": self.seed}
        about["instance_id"] = _digest([about, image_path, image_sha256, self.program.model_dump()])
        trace = about | {
            "scene_ir": self.scene,
            "render": self.render,
            "prompt": chosen,
            "operands": self.operands,
            "program": self.program.model_dump(),
            "execution": {"counted_entity_ids": [entity["id"] for entity in counted], "counted_entity_bboxes": boxes},
            "verifier": truth | {"reward_contract": REWARD_CONTRACT},
        }
        image_format = PurePosixPath(image_path).suffix.lower().removeprefix(".")
        row = about | truth
        row |= {
            "domain": self.task.domain,
            "scene_id": self.task.scene_id,
            "instance_version": "v0",
            "images": [
                {"image_id": "img0", "format": image_format, "path": image_path, "image_hash": f"sha256:{image_sha256}"}
            ],
            "prompt": prompts["answer_and_annotation"],
            "prompt_variants": prompts,
            "reward_contract": REWARD_CONTRACT,
            "trace_ref": {"shard_id": SHARD, "line_index": line, "trace_record_hash": _digest(trace)},
            "versions": {"template_version": self.task.bundle},
        }
        return row, trace


def to_line(value: Any) -> str:
    """Equal values give equal bytes."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")) + "\n"


def _digest(value: Any) -> str:
    return f"sha256:{hashlib.sha256(to_line(value).rstrip().encode()).hexdigest()}"
