// Clicks that a model turns into regions of a mask, into boxes or into polygons.

import { combine, decode, either, less } from "../runs.js";
import { bounds, hasArea } from "../shapes.js";
import { around, boxAround, inImage } from "../shapes/plane.js";
import { outlineAt } from "../trace.js";
import { isRejected, withFix } from "../work.js";
import { endMask, isKeptAsPolygon, masked, pixelsOf, target } from "./mask.js";

/** Returns the three tools, which share one line of clicks. `segment(item, prompt)` resolves to the model's mask, if any. */
export function modelTools(editor, segment) {
  const { store, viewport, pen } = editor;
  let turn = Promise.resolve(); // clicks are answered in order, each on the mask that the last one left
  let waiting = null; // the item whose last click is not answered yet
  let given = { key: null, mask: null, clicks: [] };

  function queue(answer) {
    const { item } = store;
    const own = (turn = turn.then(() => store.item === item && answer(item)).catch((error) => reportError(error)));
    waiting = item;
    return own.then(() => own === turn && (waiting = null));
  }

  function isInTheWay() {
    if (store.isDragging || store.sketch) store.set({ tip: "The model answered in the middle of another shape. Click again." });
    return store.isDragging || store.sketch;
  }

  async function region(item, key, wasRejected, click) {
    // The focus may have moved on meanwhile, and the click still belongs to the mark that it was made on.
    const isWanted = () => store.item === item && (!key || (store.markWith(key) && (wasRejected || !isRejected(store.markWith(key)))));
    const mark = store.markWith(key);
    if (!isWanted() || (!mark && !click?.[2])) return;
    // After an undo or a brush stroke, earlier clicks no longer describe the mask.
    const earlier = mark && given.key === key && given.mask === mark.value.mask ? given.clicks : [];
    const clicks = click ? [...earlier, click] : [];
    const box = mark && hasArea(mark.value) ? bounds(mark.value) : null;
    const found = await segment(item, { clicks, box: box && click?.[2] ? around(box, boxAround([click])) : box });
    // A removal takes only what the model saw without this click and no longer sees, so brushwork elsewhere stays.
    const without = found && click && !click[2] && (await segment(item, { clicks: earlier, box }));
    const now = store.markWith(key);
    if (!found || !isWanted() || isInTheWay()) return;
    const held = click ? pixelsOf(now, item.image, false) : decode(now.value.mask);
    const removed = combine(decode(without || null), decode(found), less);
    const fields = masked(now, without && held.length ? combine(held, removed, less) : combine(held, decode(found), either), item.image);
    if (!fields.mask) return store.set({ tip: "That click would leave the mask empty." });
    if (now) store.commit(withFix(store.work, key, fields));
    else await pen.add(fields, "region");
    given = { key: key ?? store.focus, mask: fields.mask, clicks };
  }

  function askForRegion(click) {
    const mark = target(store, click ? boxAround([click]) : [0, 0, 1, 1]);
    const before = given;
    if (isKeptAsPolygon(editor, mark)) return;
    // A second click may come before the first has made its mark, and is meant for that mark.
    return queue((item) => region(item, mark?.key ?? (given !== before && given.key === store.focus ? given.key : null), mark && isRejected(mark), click));
  }

  const common = {
    unfinished: () => waiting === store.item && "The model has not answered your last click yet.",
    start: () => void segment(store.item, {}),
  };

  const whole = (tool, noun, fieldsOf) => ({
    ...common,
    tip: `Click an object, and a model draws its ${noun}.`,
    adjusts: true,
    press: (at) => ({
      click() {
        const [point, { label }] = [inImage(viewport.toImage(at)), pen];
        return queue(async (item) => {
          const mask = await segment(item, { clicks: [[...point, true]] });
          if (!mask || store.item !== item || isInTheWay()) return;
          if (!decode(mask).length) return store.set({ tip: "The model found nothing there." });
          const fields = fieldsOf(outlineAt(decode(mask), point, item.image));
          if (store.work.marks.some(({ value }) => String(bounds(value)) === String(bounds({ points: [], ...fields })))) return; // a double click
          await pen.add({ ...fields, ...(pen.isLabelling && { label }) }, tool);
        });
      },
    }),
  });

  return {
    clickBox: whole("clickBox", "box", ({ exact }) => ({ shape: "box", box: boxAround(exact) })),
    clickPolygon: whole("clickPolygon", "polygon", ({ points }) => ({ shape: "polygon", points: points.map(inImage) })),
    region: {
      ...common,
      get tip() {
        if (store.focused?.value.mask) return "Click to add a region to this mask, Shift-click to remove one. Enter ends it.";
        return `Click an object, and a model makes its mask.${pen.isFresh && target(store, [0, 0, 1, 1]) ? " Enter fills the focused mark." : ""}`;
      },
      press: (at, event) => ({ click: () => askForRegion([...inImage(viewport.toImage(at)), !event.shiftKey && !event.altKey]) }),
      next(isFresh) {
        const mark = target(store, [0, 0, 1, 1]);
        if (!isFresh || !mark || mark.value.mask) return endMask(store);
        askForRegion(null);
        return true;
      },
    },
  };
}
