// Proposes the other objects in the image that look like the focused one.

import { plural } from "../dom.js";
import { bounds, hasArea } from "./shapes.js";
import { iou } from "./shapes/plane.js";
import { askWorker } from "./worker.js";
import { newMark, withAdded } from "./work.js";

const TAKEN = 0.5; // the IoU at which a proposal is of an object that was marked while the model looked

export async function proposeAlike(editor) {
  const { store, names, pen, edits } = editor;
  const { item, focused } = store;
  if (!focused || focused.isEvidence || !hasArea(focused.value)) return store.set({ tip: "Draw a box round one object, or choose one, then press Shift+M." });
  const { label } = focused.value;
  const tip = label ? names.objection(label, "box") : "Give it a label first, with E.";
  if (tip) return store.set({ tip });
  const taken = () => store.work.marks.filter(({ value, isEvidence }) => !isEvidence && hasArea(value)).map(({ value }) => bounds(value));
  const reply = await askWorker(editor, item, "alike", { box: bounds(focused.value), others: taken() }, "You can still draw them.");
  if (!reply) return;
  while (store.isDragging || store.sketch || document.querySelector("dialog[open]")) {
    await new Promise((resolve) => store.addEventListener("change", resolve, { once: true }));
    if (store.item !== item) return;
  }
  const boxes = taken();
  const marks = reply.proposals
    .filter(({ box }) => boxes.every((other) => iou(box, other) < TAKEN))
    .map(({ box, score }) => ({ ...newMark({ shape: "box", box, label, extra: names.extraFor(label, {}) }), verdict: null, isProposed: true, likeness: score }));
  if (!marks.length) return store.set({ tip: `Nothing else looks like this ${label}.` });
  store.commit(withAdded(store.work, marks));
  pen.isFresh = false;
  edits.focusOn(marks[0]);
  store.set({ tip: `${plural(marks.length, "proposal")}, likest first. A keeps one, X drops one, and Shift+D drops it and all that are less alike.` });
}

/** Drops the focused proposal and all that are less alike, which is where most wrong ones are. */
export function dropTail({ store }) {
  const { focused, work } = store;
  if (!focused?.isProposed) return store.set({ tip: "Choose the first proposal that is wrong, then press Shift+D." });
  const isTail = (mark) => mark.isProposed && mark.value.label === focused.value.label && (mark === focused || (!mark.verdict && mark.likeness <= focused.likeness));
  const marks = work.marks.filter((mark) => !isTail(mark));
  store.commit({ ...work, marks });
  store.choose([]);
  store.set({ tip: `${plural(work.marks.length - marks.length, "proposal")} dropped.` });
}
