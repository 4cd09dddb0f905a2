// Pixel masks: a brush, an eraser, and clicks that a model turns into regions. They act on the focused mark, and
// with none in focus they start a new one.

import { call } from "../../api.js";
import { boundsOf, combine, decode, disc, encode } from "../runs.js";
import { bounds, inImage } from "../shapes.js";
import { isRejected, withFix } from "../work.js";

const either = (a, b) => a || b;
const less = (a, b) => a && !b;
const around = (a, b) => a.map((side, index) => (index < 2 ? Math.min : Math.max)(side, b[index]));
const target = ({ focused }) => (focused && bounds(focused.value) ? focused : null);

/** A box grows to hold its mask. One that began as a mask also shrinks with it. */
function masked(mark, edges, image) {
  const mask = encode(edges, image);
  if (!mask || (mark && !mark.value.box)) return { mask };
  const box = boundsOf(edges, image);
  return { shape: "box", mask, box: !mark || (mark.isAdded && mark.value.mask) ? box : around(box, mark.value.box) };
}

export function brushTool(erases, { store, viewport, edits }) {
  return {
    tip: `Drag to ${erases ? "erase from" : "paint on"} the focused mark's mask. [ and ] change the size.`,

    press(at) {
      const { image } = store.item;
      const mark = target(store);
      let edges = decode(mark?.value.mask);
      let last = at;
      if (erases && !edges.length) return null;

      function drag(to) {
        const steps = Math.ceil(Math.hypot(to[0] - last[0], to[1] - last[1]) / (store.brush / 3)) || 1;
        for (let step = 0; step <= steps; step++) {
          const [x, y] = viewport.toImage(last.map((value, axis) => value + ((to[axis] - value) * step) / steps));
          const dab = disc([x * image.width, y * image.height], Math.max(0.75, store.brush / viewport.scale), image);
          edges = combine(edges, dab, erases ? less : either);
        }
        last = to;
        if (mark) store.preview(withFix(store.work, mark.key, masked(mark, edges, image)));
        else if (edges.length) store.set({ sketch: masked(null, edges, image) });
      }

      function drop() {
        if (mark) store.commit(store.work);
        else if (store.sketch) edits.add(store.sketch);
      }

      return { drag, drop, click: () => drop(drag(at)) };
    },

    finish: () => store.set({ tool: "select" }),
  };
}

export function regionTool({ store, viewport, edits, config }) {
  let turn = Promise.resolve(); // clicks are answered in order, each on the mask that the last one left
  let waiting = null; // the item whose last click is not answered yet
  let given = { key: null, mask: null, clicks: [] };

  async function ask(item, prompt) {
    const slow = setTimeout(() => store.tip || store.set({ tip: "The model is reading this image…" }), 500);
    try {
      let reply;
      do reply = await call(`${config.leases}${item.lease}/segment/`, prompt);
      while (reply.waiting && store.item === item);
      store.set({ tip: "" });
      return reply.mask;
    } catch (error) {
      store.set({ tip: `${error.message} The brush still works.` });
    } finally {
      clearTimeout(slow);
    }
  }

  async function answer(item, key, wasRejected, click) {
    // The focus may have moved on meanwhile, and the click still belongs to the mark that it was made on.
    const isWanted = () => store.item === item && (key ? store.markWith(key) && (wasRejected || !isRejected(store.markWith(key))) : !target(store));
    const mark = store.markWith(key);
    if (!isWanted() || (!mark && !click?.[2])) return;
    // After an undo or a brush stroke, earlier clicks no longer describe the mask.
    const earlier = mark && given.key === key && given.mask === mark.value.mask ? given.clicks : [];
    const clicks = click ? [...earlier, click] : [];
    const box = mark && mark.value.shape !== "point" ? bounds(mark.value) : null;
    const found = await ask(item, { clicks, box: box && click?.[2] ? around(box, [...click.slice(0, 2), ...click.slice(0, 2)]) : box });
    // A removal takes only what the model saw without this click and no longer sees, so brushwork elsewhere stays.
    const without = found && click && !click[2] && (await ask(item, { clicks: earlier, box }));
    const now = store.markWith(key);
    if (!found || !isWanted()) return;
    if (store.isDragging) return store.set({ tip: "The model answered in the middle of a drag. Click again." });
    const held = decode(now?.value.mask);
    const removed = combine(decode(without || null), decode(found), less);
    const fields = masked(now, without && held.length ? combine(held, removed, less) : combine(held, decode(found), either), item.image);
    if (now) store.commit(withFix(store.work, key, fields));
    else if (fields.mask) edits.add(fields);
    given = { key: key ?? store.focus, mask: fields.mask, clicks };
  }

  function queue(click) {
    const [item, mark] = [store.item, target(store)];
    const own = (turn = turn.then(() => answer(item, mark?.key, mark && isRejected(mark), click)).catch(reportError));
    waiting = item;
    own.then(() => own === turn && (waiting = null));
  }

  return {
    tip: "Click to add a region to the focused mark's mask, Shift-click to remove one. Enter fills its box.",
    get unfinished() {
      return waiting === store.item && "The model has not answered your last click yet.";
    },
    start: () => void ask(store.item, {}),
    press: (at, event) => ({ click: () => queue([...inImage(viewport.toImage(at)), !event.shiftKey && !event.altKey]) }),
    finish: () => (target(store)?.value.mask ? store.set({ tool: "select" }) : queue(null)),
  };
}
