// Copying marks and pasting them, on the same image or on another.

import { plural } from "../dom.js";
import { bounds, movedBy } from "./shapes.js";
import { squared } from "./shapes/rotated.js";
import { newMark, same, withAdded } from "./work.js";

const OFFSET = 14; // screen pixels between a mark and its copy

export function copy({ store, clipboard }) {
  const values = store.chosen.filter((mark) => !mark.isEvidence).map(({ value }) => ({ ...value, score: null, strap: null }));
  if (!values.length) return store.set({ tip: "Choose the marks to copy first. Ctrl+A chooses all." });
  const { width, height } = store.item.image;
  clipboard.write({ values, size: [width, height] });
  store.set({ tip: `${plural(values.length, "mark")} copied. Ctrl+V pastes here or on another image.` });
}

/** Copies lie where their originals did, or beside them if a mark is already there. */
export function paste({ store, viewport, names, clipboard }) {
  const copied = clipboard.read();
  if (!copied) return store.set({ tip: "Nothing has been copied." });
  const { image } = viewport;
  const fits = same(copied.size, [image.width, image.height]);
  const refitted = (value) => ({ ...value, mask: null, ...(value.shape === "rotated" && { points: squared(value.points, image) }) });
  const all = fits ? copied.values : copied.values.map(refitted);
  let placed = all.filter(bounds);
  const taken = new Set(store.work.marks.map(({ value }) => String(bounds(value))));
  const isCovering = () => placed.some((value) => taken.has(String(bounds(value))));
  const originals = placed;
  // The steps go down and right, and then up and left for marks that are against the edge.
  for (let step = 1; step <= 40 && isCovering(); step++) {
    const shift = viewport.size.map((side) => ((step > 20 ? 20 - step : step) * OFFSET) / side);
    placed = movedBy(originals, shift, image).map((fields, place) => ({ ...originals[place], ...fields }));
  }
  const marks = [...placed, ...all.filter((value) => !bounds(value))].map((value) => newMark(value));
  names.learn(all);
  store.commit(withAdded(store.work, marks));
  store.choose(marks);
  const lostMasks = !fits && copied.values.some(({ mask }) => mask);
  store.set({ hidden: false, tip: `${plural(marks.length, "mark")} pasted${lostMasks ? ", without pixel masks, since this image has another size" : ""}.` });
}
