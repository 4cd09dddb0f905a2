import assert from "node:assert/strict";
import test from "node:test";

import { changesOf, replayed, settled } from "../../labeler/static/js/editor/changes.js";
import { copy, paste } from "../../labeler/static/js/editor/clipboard.js";
import { boundsOf, decode } from "../../labeler/static/js/editor/runs.js";
import { holds, padded } from "../../labeler/static/js/editor/shapes/plane.js";
import { toSubmission, verdict, withFix, withMark, workFrom } from "../../labeler/static/js/editor/work.js";
import { IMAGE, box, by, chance, itemOf, rig } from "./rig.mjs";

const stored = (value) => JSON.parse(JSON.stringify(value));
const chair = box("chair", [10, 10, 90, 90]);
const before = itemOf([chair, box("cup", [100, 10, 190, 90])]);
const judged = (decision) => (work) => withMark(work, "1", () => ({ verdict: verdict(decision) }));
const tagged = (work) => withFix(work, "1", { tag: "old" });
const sent = ({ verdicts, fixes }) => [Object.values(verdicts).map(({ decision }) => decision), fixes];

function returning(change, marks, image) {
  const base = workFrom(before);
  const item = itemOf(marks, { version: 7, ...image });
  return [item, replayed(item, workFrom(item), stored(changesOf(base, change(base))), { isStale: true })];
}

for (const [name, change, theirs, text, outcome] of [
  ["another mark", judged("reject"), [chair, { ...before.marks[1], verdict: by("bo", "reject") }], null, [["reject", "reject"], {}]],
  ["the same verdict", judged("reject"), [{ ...chair, verdict: by("bo", "reject") }], null, [["reject"], {}]],
  ["a renamed label", tagged, [{ ...chair, label: "seat" }], null, [["accept"], { 1: { tag: "old" } }]],
  ["a model's mask", tagged, [{ ...chair, id: 9, replaces: [1] }], null, [["accept"], { 9: { tag: "old" } }]],
  ["a certificate", judged("reject"), [{ ...chair, verdict: { ...by("c", "accept"), judge_kind: "certificate" } }], null, [["reject"], {}]],
  ["another verdict", judged("reject"), [{ ...chair, verdict: by("bo", "accept") }], "bo accepted the chair that you rejected.", [["reject"], {}]],
  [
    "another fix", tagged, [{ ...chair, id: 9, replaces: [5, 1], label: "sofa", verdict: by("bo", "accept") }],
    "bo changed the chair that you changed.", [["accept"], { 9: { label: "chair", tag: "old" } }],
  ],
  ["a model's new marks", tagged, [], "New marks from detr replaced the chair that you changed.", [["accept"], {}]],
]) {
  test(`a draft meets ${name}`, () => {
    const [item, work] = returning(change, theirs);
    assert.deepEqual(work.conflicts.map((conflict) => conflict.text), text ? [text] : []);
    if (text) assert.deepEqual(work.marks, workFrom(item).marks, "theirs stands until the reviewer chooses");
    const base = workFrom(item);
    const reloaded = replayed(item, base, stored({ ...changesOf(base, base), conflicts: work.conflicts }));
    assert.deepEqual(sent(toSubmission(settled(item, text ? reloaded : work, reloaded.conflicts, true))), outcome);
  });
}

test("someone else's rejection of the image is kept, and clashes only with another verdict on it", () => {
  const rejected = { verdict: { ...by("bo", "reject"), criteria: [], evidence: [] } };
  assert.equal(toSubmission(returning(tagged, [chair], rejected)[1]).image.decision, "reject");
  const [, work] = returning((base) => ({ ...base, image: { ...base.image, comment: "dark" } }), [chair], rejected);
  assert.equal(work.conflicts[0].text, "bo changed the verdict on the image, as you did.");
});

test("a draft from the first release, which held the whole work, opens", () => {
  const { conflicts, ...whole } = tagged({ ...workFrom(before), answer: "3" });
  assert.deepEqual(toSubmission(replayed(before, workFrom(before), stored(whole))), toSubmission(whole));
  assert.deepEqual(replayed(before, workFrom(before), { half: "done" }), workFrom(before));
});

test("a draft's size follows the change, not the image", () => {
  const sizes = [50, 5000].map((count) => {
    const base = workFrom(itemOf(Array(count).fill(chair)));
    return JSON.stringify(changesOf(base, judged("reject")(base))).length;
  });
  assert.equal(sizes[0], sizes[1]);
});

test("after any run of tools, a draft gives back the same work, and undo leads back to the start", async () => {
  const skeleton = { points: ["a", "b"], edges: [] };
  for (let seed = 0; seed < 40; seed++) {
    const random = chance(seed);
    const oneOf = (list) => list[Math.floor(random() * list.length)];
    const place = () => [random() * 900 - 50, random() * 600 - 50];
    const editor = rig([chair, box("cup", [300, 100, 600, 400])], { schema: { labels: { dog: { shapes: [], attributes: [], skeleton } } } });
    const { store, edits, toolbox } = editor;
    const base = store.work;
    const pointing = [() => editor.click(place(), { shiftKey: random() < 0.2 }), () => editor.drag(place(), place(), { shiftKey: random() < 0.2 })];
    const steps = [
      ...pointing, ...pointing, ...pointing, () => toolbox.enter(), () => (store.setSketch(null), toolbox.use(oneOf(Object.keys(toolbox.tools)))),
      () => toolbox.use("select"), () => edits.decide(oneOf(["accept", "reject"])), () => edits.takeLabel(oneOf(["cat", "dog"])), () => edits.remove(),
      () => edits.step(1), () => edits.stepHandle(1), () => edits.nudge([10, -10], random() < 0.3), () => edits.stepState(), () => edits.addVertex(),
      () => edits.lock(), () => copy(editor), () => paste(editor), () => store.undo(), () => store.redo(),
    ];
    for (let step = 0; step < 120; step++) {
      await oneOf(steps)();
      const back = replayed(store.item, base, stored(changesOf(base, store.work)));
      assert.deepEqual(stored(toSubmission(back)), stored(toSubmission(store.work)), `seed ${seed}, step ${step}`);
    }
    for (const { box: sides, mask } of editor.values()) {
      if (sides && mask) assert.ok(holds(padded(sides, [1 / 800, 1 / 500]), boundsOf(decode(mask), IMAGE)), `seed ${seed}: a mask lies outside its box`);
    }
    while (store.past.length) store.undo();
    assert.equal(store.work, base);
  }
});
