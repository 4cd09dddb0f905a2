import assert from "node:assert/strict";
import test from "node:test";

import { Names } from "../../labeler/static/js/editor/names.js";
import { ListLayout } from "../../labeler/static/js/editor/panels/list-layout.js";
import { box, rig } from "./rig.mjs";

const names = new Names({ labels: ["carton", "elephant", "7", "Cat"].map((label) => [label, "#000000"]), tags: [], palette: [] });

for (const [typed, options] of [
  ["", ["carton", "elephant", "7", "Cat"]],
  ["car", ["carton", "car"]],
  ["ca", ["carton", "ca", "Cat"]],
  ["cat", ["Cat", "cat"]],
  ["ant", ["ant", "elephant"]],
  ["1", ["carton", "1"]],
  ["7", ["7"]],
  ["1 euro coin", ["1 euro coin"]],
]) {
  test(`the picker's options for “${typed}”`, () => assert.deepEqual(names.options(typed), options));
}

test("a closed list offers no new label", () => assert.deepEqual(names.options("car", { isOffered: (label) => names.labels.has(label) }), ["carton"]));

test("marks are gone through label by label, and relabelling does not move one", () => {
  const { store, edits } = rig(["cat", "dog", "cat"].map((label) => box(label, [0, 0, 9, 9])));
  edits.relabel("dog");
  assert.deepEqual(store.visible.map(({ key }) => key), ["1", "3", "2"]);
});

test("the list lays out only what is near the view, and every mark is somewhere", () => {
  const { store } = rig([box("dog", [0, 0, 9, 9]), ...Array(5000).fill(box("cat", [0, 0, 9, 9])), box("hen", [0, 0, 9, 9])]);
  const layout = new ListLayout(store.visible, 5);
  const seen = new Set();
  for (let top = 0; top < layout.height; top += 500) {
    const entries = [...layout.between(top, top + 500)].filter(({ mark }) => mark);
    assert.ok(entries.length <= 40);
    for (const { mark } of entries) seen.add(mark);
  }
  assert.equal(seen.size, 5002);
});
