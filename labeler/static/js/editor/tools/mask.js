// Pixel masks: a brush and an eraser, and which mark they and the model's clicks act on.

import { boundsOf, combine, decode, disc, either, encode, filled, less } from "../runs.js";
import { bounds, hasArea, outline } from "../shapes.js";
import { around, touches } from "../shapes/plane.js";
import { withFix } from "../work.js";

/**
 * The focused mark, if a mask that starts in `area` is plainly its own. Otherwise that mask is a new mark: a stroke
 * beside a box, or on a point, is about something else.
 */
export function target({ focused }, area) {
  if (!focused || focused.isLocked) return null;
  const { value } = focused;
  return value.mask || (hasArea(value) && touches(bounds(value), area)) ? focused : null;
}

/** The pixels that a change starts from. A box is only a frame for its object, so it starts empty unless it is being cut. */
export function pixelsOf(mark, image, isCut) {
  if (!mark || mark.value.mask) return decode(mark?.value.mask);
  return mark.value.box && !isCut ? [] : filled(outline(mark.value), image);
}

/**
 * A mark's fields once it has these pixels. A box grows to hold them, and one that began as a mask also shrinks with them.
 * A polygon becomes a box round them, since its outline would no longer be what is exported.
 */
export function masked(mark, edges, image) {
  const mask = encode(edges, image);
  const value = mark?.value;
  if (!mask || (value && !value.box && value.shape !== "polygon")) return { mask };
  const box = boundsOf(edges, image);
  if (!value?.box) return { shape: "box", points: [], mask, box };
  const isMaskOnly = value.shape === "box" && value.mask && value.box.every((side, index) => Math.abs(side - boundsOf(decode(value.mask), image)[index]) < 1e-6);
  return { mask, box: isMaskOnly ? box : around(box, value.box) };
}

/** Whether the label schema keeps this polygon from becoming a mask. If so, it says why. */
export function isKeptAsPolygon({ store, names }, mark) {
  const tip = mark?.value.shape === "polygon" && !mark.isEvidence && names.about(mark.value.label).shapes.length && names.objection(mark.value.label, "box");
  if (tip) store.set({ tip });
  return Boolean(tip);
}

/** Enter ends the mask that is being made, so that the next stroke or click starts another. Returns whether there was one. */
export function endMask(store) {
  const { focused } = store;
  const isInHand = Boolean(focused?.value.mask && (focused.isAdded || focused.was));
  if (isInHand) store.choose([]);
  return isInHand;
}

export function brushTool(erases, editor) {
  const { store, viewport, pen } = editor;
  return {
    get tip() {
      if (erases) return "Drag to erase from the focused mark. [ and ] change the size.";
      return store.focused?.value.mask ? "Drag to paint on this mask. Enter ends it, so that the next stroke starts another." : "Drag to paint a mask. [ and ] change the size.";
    },

    press(at) {
      const { image } = viewport;
      const mark = target(store, [-1, 1].flatMap((way) => viewport.toImage(at.map((value) => value + way * store.brush))));
      let edges = pixelsOf(mark, image, erases);
      let last = at;
      if ((erases && !mark) || isKeptAsPolygon(editor, mark)) return { click() {} };

      function drag(to) {
        const steps = Math.ceil(Math.hypot(to[0] - last[0], to[1] - last[1]) / (store.brush / 3)) || 1;
        for (let step = 0; step <= steps; step++) {
          const [x, y] = viewport.toImage(last.map((value, axis) => value + ((to[axis] - value) * step) / steps));
          const dab = disc([x * image.width, y * image.height], Math.max(0.75, store.brush / viewport.scale), image);
          edges = combine(edges, dab, erases ? less : either);
        }
        last = to;
        if (!edges.length) return; // a mark with no mask would be exported as its whole shape
        if (mark) store.preview(withFix(store.work, mark.key, masked(mark, edges, image)));
        else store.set({ sketch: masked(null, edges, image) });
      }

      function drop() {
        if (!mark) return store.sketch && pen.add(store.sketch);
        if (edges.length) return store.commit(store.work);
        store.cancelDrag();
        store.set({ tip: "That would erase all of it. Press Delete to remove the mark." });
      }

      return { drag, drop, click: () => drop(drag(at)) };
    },

    next: () => endMask(store),
  };
}
