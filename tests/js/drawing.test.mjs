import assert from "node:assert/strict";
import test from "node:test";

import { copy, paste } from "../../labeler/static/js/editor/clipboard.js";
import { boundsOf, combine, decode, either, encode, filled, less } from "../../labeler/static/js/editor/runs.js";
import { handles } from "../../labeler/static/js/editor/shapes.js";
import { cornersOf } from "../../labeler/static/js/editor/shapes/plane.js";
import { isUnlabelled, toSubmission } from "../../labeler/static/js/editor/work.js";
import { IMAGE, box, inFractions, inPixels, itemOf, memory, rig } from "./rig.mjs";

const pixelsIn = (sides) => filled(cornersOf(inFractions(sides)), IMAGE);
const maskOf = (sides) => encode(pixelsIn(sides), IMAGE);
const boxes = (editor) => editor.values().map((value) => inPixels(value.box));
const decisions = ({ store }) => store.work.marks.map((mark) => mark.verdict?.decision ?? null);
const about = (more) => ({ description: "", shapes: [], attributes: [], skeleton: null, ...more });
const TRIANGLE = { shape: "polygon", label: "roof", points: [[100, 100], [300, 100], [200, 300]].map(inFractions) };

test("the tool and the label stay, over a reload too, and a digit is for the next mark", async () => {
  const kept = memory();
  const editor = rig([], { kept });
  editor.typed.push("fox");
  editor.toolbox.use("box");
  await editor.drag([10, 10], [50, 50]);
  await editor.drag([50, 50], [90, 90]); // from the last one's corner
  editor.edits.takeLabel("dog");
  await editor.drag([100, 10], [150, 50]);
  assert.deepEqual([editor.labels(), editor.asked, boxes(editor)[0]], [["fox", "fox", "dog"], 1, [10, 10, 50, 50]]);
  assert.equal(editor.toolbox.enter(), false, "Enter submits");

  const reloaded = rig([], { kept });
  await reloaded.drag([10, 10], [50, 50]);
  assert.deepEqual(reloaded.labels(), ["dog"]);
});

test("with a drawing tool, a click on a mark lets its handles be dragged", async () => {
  const editor = rig();
  editor.edits.takeLabel("cat");
  editor.toolbox.use("box");
  await editor.drag([10, 10], [90, 90]);
  await editor.click([50, 50]);
  await editor.drag([90, 90], [120, 100]);
  assert.deepEqual([boxes(editor), editor.labels()], [[[10, 10, 120, 100]], ["cat"]]);
});

test("a shape and its label are one step to undo, and a cancelled picker leaves it known as unlabelled", async () => {
  const editor = rig();
  editor.toolbox.use("box");
  await editor.drag([10, 10], [50, 50]);
  assert.ok(isUnlabelled(editor.store.work.marks[0]));
  editor.typed.push("cat");
  await editor.drag([60, 10], [90, 50]);
  editor.store.undo();
  assert.deepEqual(editor.labels(), [null]);
});

test("four outermost points make a box", async () => {
  const editor = rig();
  editor.toolbox.use("extreme");
  for (const at of [[150, 100], [150, 100], [90, 160], [170, 240], [260, 130]]) await editor.click(at);
  assert.deepEqual(boxes(editor), [[90, 100, 260, 240]]);
});

test("a stray key does not drop an unfinished polygon", async () => {
  const { toolbox, store, click } = rig();
  toolbox.use("polygon");
  await click([10, 10]);
  toolbox.use("box");
  assert.deepEqual([store.tool, store.sketch.clicks.length], ["polygon", 1]);
});

test("a brush stroke on a polygon starts from its area", async () => {
  const editor = rig([TRIANGLE]);
  editor.toolbox.use("brush");
  await editor.drag([190, 100], [210, 100]);
  const [value] = editor.values();
  assert.deepEqual(combine(filled(TRIANGLE.points, IMAGE), decode(value.mask), less), []);
  assert.deepEqual([value.shape, value.points, inPixels(value.box)], ["box", [], [100, 86, 300, 299]]);
});

test("a second stroke paints on a new mask, and after Enter starts another", async () => {
  const editor = rig();
  editor.typed.push("crack");
  editor.toolbox.use("brush");
  await editor.drag([100, 100], [120, 100]);
  await editor.drag([110, 100], [110, 200]);
  assert.ok(editor.toolbox.enter());
  await editor.drag([110, 150], [300, 150]);
  assert.deepEqual([boxes(editor), editor.labels()], [[[86, 86, 134, 214], [96, 136, 314, 164]], ["crack", "crack"]]);
});

for (const [name, mark] of Object.entries({ point: { shape: "point", label: "tap", points: [[0.1, 0.1]] }, box: box("tap", [10, 10, 90, 90]) })) {
  test(`a model's click away from a focused ${name} makes a new mark`, async () => {
    const editor = rig([mark], { segment: async () => maskOf([400, 200, 500, 300]) });
    editor.typed.push("towel");
    editor.toolbox.use("region");
    await editor.click([450, 250]);
    assert.deepEqual(editor.values().map(({ label, mask }) => [label, Boolean(mask)]), [["tap", false], ["towel", true]]);
  });
}

test("one click gives the box or the polygon of the part that was clicked", async () => {
  const shape = [[400, 200, 500, 300], [400, 300, 450, 400], [700, 10, 702, 12]].map(pixelsIn).reduce((a, b) => combine(a, b, either));
  for (const tool of ["clickBox", "clickPolygon"]) {
    const editor = rig([], { segment: async () => encode(shape, IMAGE) });
    editor.toolbox.use(tool);
    await Promise.all([editor.click([450, 250]), editor.click([450, 250])]);
    const [value, ...more] = editor.values();
    const corners = [[400, 200], [500, 200], [500, 300], [450, 300], [450, 400], [400, 400]];
    assert.deepEqual([value.box ? inPixels(value.box) : value.points.map(inPixels), more], [tool === "clickBox" ? [400, 200, 500, 400] : corners, []]);
  }
});

test("a mask moves with its box, and is cut by it", async () => {
  const editor = rig([box("cat", [100, 100, 200, 200], { mask: maskOf([120, 120, 180, 180]) })]);
  await editor.drag([150, 150], [170, 900]);
  await editor.drag([220, 450], [170, 450]);
  assert.deepEqual([boxes(editor), inPixels(boundsOf(decode(editor.values()[0].mask), IMAGE))], [[[120, 400, 170, 500]], [140, 420, 170, 480]]);
});

const three = () => rig([box("cat", [10, 10, 50, 50]), box("cat", [60, 10, 100, 50]), box("dog", [300, 10, 400, 90])]);

test("marks that a band or Shift selects are moved, relabelled and judged together", async () => {
  const editor = three();
  await editor.drag([5, 5], [350, 60], { shiftKey: true });
  await editor.drag([30, 30], [0, 130]);
  assert.deepEqual(boxes(editor), [[0, 110, 40, 150], [50, 110, 90, 150], [300, 10, 400, 90]]);
  for (const at of [[20, 130], [350, 50]]) await editor.click(at, { shiftKey: true });
  editor.edits.takeLabel("fox");
  editor.edits.decide("reject");
  assert.deepEqual([editor.labels(), decisions(editor)], [["cat", "fox", "fox"], ["accept", "reject", "reject"]]);
  editor.store.undo();
  assert.equal(editor.store.selected.length, 2);
});

test("deleting a selection removes what was added and rejects what was stored", async () => {
  const editor = three();
  await editor.pen.add(box("hen", [500, 10, 600, 90]), "box");
  editor.store.choose(editor.store.work.marks.slice(2));
  editor.edits.remove();
  assert.deepEqual(decisions(editor), [null, null, "reject"]);
});

test("a locked mark cannot be changed, and the pointer passes through it", async () => {
  const editor = rig([box("cup", [100, 100, 200, 200]), box("table", [0, 0, 400, 400])]);
  editor.edits.lock();
  editor.edits.nudge([5, 0]);
  editor.edits.relabel("dog");
  editor.edits.remove();
  assert.deepEqual(toSubmission(editor.store.work).verdicts, {});
  await editor.click([150, 150]);
  assert.equal(editor.store.focused.value.label, "table");
});

test("overlapping marks are reached in turn", async () => {
  const editor = rig([box("a", [100, 100, 200, 200]), box("far", [500, 0, 600, 50]), box("b", [100, 100, 201, 201]), box("c", [90, 90, 300, 300])]);
  const seen = [];
  for (const step of [editor.edits.cycle.bind(editor.edits), () => editor.click([150, 150], { altKey: true })]) {
    for (let count = 0; count < 3; count++) seen.push((await step(), editor.store.focused.value.label));
  }
  assert.deepEqual(seen, ["b", "c", "a", "b", "c", "a"]);
});

test("copies go beside their originals, and in their places on another image", () => {
  const editor = rig([box("cat", [10, 10, 50, 50], { score: 0.5, mask: maskOf([10, 10, 50, 50]) })]);
  copy(editor);
  paste(editor);
  paste(editor);
  assert.deepEqual(boxes(editor), [[10, 10, 50, 50], [24, 24, 64, 64], [38, 38, 78, 78]]);
  editor.store.open(itemOf([]));
  editor.viewport.image = { width: 400, height: 250 };
  paste(editor);
  assert.deepEqual(editor.values().map(({ box: sides, score, mask }) => [inPixels(sides), score, mask]), [[[10, 10, 50, 50], null, null]]);
  assert.match(editor.store.tip, /without pixel masks/);
});

test("a rotated box keeps its right angles as it is drawn, resized and turned", async () => {
  const editor = rig();
  const corners = () => editor.values()[0].points.map(inPixels);
  editor.toolbox.use("rotated");
  await editor.drag([100, 100], [180, 160]);
  await editor.click([110, 170]);
  assert.deepEqual(corners(), [[100, 100], [180, 160], [150, 200], [70, 140]]);
  editor.toolbox.use("select");
  await editor.drag([165, 180], [245, 240]);
  assert.deepEqual(corners(), [[100, 100], [260, 220], [230, 260], [70, 140]]);
  await editor.drag(editor.viewport.toScreen(handles(editor.values()[0], IMAGE)[8]), [165, 20]);
  assert.deepEqual(corners(), [[65, 155], [265, 155], [265, 205], [65, 205]]);
});

test("a skeleton is drawn in the schema's order, and each point is visible, hidden or absent", async () => {
  const editor = rig([], { schema: { labels: { dog: about({ skeleton: { points: ["nose", "ear", "paw", "tail"], edges: [[0, 1]] } }) } } });
  const points = () => editor.values()[0].keypoints.map(({ name, at, state }) => [name, at && inPixels(at), state]);
  editor.toolbox.use("skeleton");
  await editor.click([100, 100]);
  editor.toolbox.tool.skip();
  await editor.click([200, 200], { shiftKey: true });
  editor.toolbox.enter();
  assert.deepEqual(points(), [["nose", [100, 100], "visible"], ["ear", null, "absent"], ["paw", [200, 200], "hidden"], ["tail", null, "absent"]]);
  editor.toolbox.use("select");
  await editor.drag([150, 150], [160, 150]);
  await editor.drag([210, 200], [300, 200]);
  editor.edits.stepState();
  assert.deepEqual([points()[0][1], points()[2], boxes(editor)], [[110, 100], ["paw", null, "absent"], [[102, 92, 300, 208]]]);
});

test("the schema's shapes, closed list and defaults hold when drawing and relabelling", async () => {
  const attributes = [{ name: "pose", type: "choice", options: ["sits", "runs"], default: "sits" }];
  const editor = rig([], { schema: { is_closed: true, labels: { cat: about({ attributes }), dog: about({ shapes: ["polygon"] }), hen: about() } } });
  editor.toolbox.use("box");
  for (const label of ["cat", "dog", "fox"]) editor.edits.takeLabel(label);
  await editor.drag([10, 10], [50, 50]);
  assert.deepEqual([editor.labels(), editor.values()[0].extra], [["cat"], { pose: "sits" }]);
  for (const label of ["hen", "dog", "fox"]) editor.edits.relabel(label);
  assert.deepEqual([editor.labels(), editor.values()[0].extra], [["hen"], {}]);
});

test("a value that the new label does not allow is dropped, and only a stored mark may keep what it came with", () => {
  const size = (options) => about({ attributes: [{ name: "size", type: "choice", options, required: true }] });
  const editor = rig([box("cat", [10, 10, 50, 50], { extra: { size: "S" } })], { schema: { is_closed: true, labels: { cat: size(["S"]), dog: size(["L"]) } } });
  const { names } = editor;
  const [stored] = editor.values();
  editor.edits.relabel("dog");
  assert.equal(names.refusal(editor.values()[0], stored), "This dog needs its “size”.");
  for (const stray of [{ ...stored, label: "fox" }, { ...stored, extra: { size: "XL" } }]) {
    assert.equal(names.refusal(stray, stray), "");
    assert.match(names.refusal(stray, null), /not in this project's list|another value for “size”/);
  }
});
