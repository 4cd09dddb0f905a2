// The tools, and which of them a press or Enter goes to. It knows nothing of the page.
//
// A tool has a `tip` and `press(point, event)`, which returns a gesture, {click?, drag?, drop?}, or null. It may have:
//   start()       when it is chosen
//   place(near)   Enter before it is used: a shape with no mouse. `near(dx, dy)` is a point by the middle of the view.
//   end()         Enter on its sketch
//   next(isFresh) any other Enter. Returns whether it had a use for it.
//   unfinished()  what submitting now would lose, in words
//   adjusts       the focused mark's handles can be dragged without a change of tool

import { boxTool } from "./tools/box.js";
import { pointTool } from "./tools/point.js";
import { selectTool } from "./tools/select.js";

const NOT_LOADED = { press: () => null, preview: () => null, end() {} };

export class Toolbox {
  constructor(editor) {
    const { store, viewport, pen } = editor;
    Object.assign(this, { store, viewport, pen });
    this.tools = { select: selectTool(editor), box: boxTool(editor), point: pointTool(editor) }; // and later `moreTools`
  }

  get tool() {
    return this.tools[this.store.tool] ?? NOT_LOADED;
  }

  get tip() {
    return (this.pen.isFresh && this.tool.freshTip) || (this.tool.tip ?? "");
  }

  get unfinished() {
    return this.tool.unfinished?.() || this.tools.region?.unfinished();
  }

  /** Changes tool, unless that would drop an unfinished shape of many clicks. */
  use(name) {
    const { store } = this;
    if (store.sketch?.clicks) return name === store.tool || store.set({ tip: `${this.unfinished} Enter ends it, and Esc drops it.` });
    this.pen.take(name);
    this.tool.start?.();
  }

  cursor(at) {
    const { select } = this.tools;
    return this.tool.cursor?.(at) ?? ((this.#adjusts && select.gripCursor(at)) || "crosshair");
  }

  press(at, event) {
    const { store, tool, tools } = this;
    this.pen.isFresh = false;
    if (tool === tools.select) {
      // On a question, empty ground draws a witness, so that several take no key between them.
      const shape = store.work.witnessShape;
      return tool.press(at, event) ?? (shape === "box" || shape === "point" ? tools[shape].press(at) : null);
    }
    if (this.#adjusts && (event.shiftKey || event.altKey || tools.select.gripAt(at))) return tools.select.press(at, event);
    const mark = store.sketch ? null : tools.select.markAt(at);
    // A selection moves as it does with the select tool, such as one that was just pasted.
    if (this.#adjusts && store.selected.includes(mark)) return tools.select.press(at, event);
    if (tool === tools.point && mark?.value.shape === "point") return tools.select.press(at, event);
    const gesture = tool.press(at, event);
    return gesture && { click: () => store.choose(mark ? [mark] : []), ...gesture };
  }

  /** Returns whether the tool had a use for Enter. If not, it submits the image. */
  enter() {
    const { store, viewport, pen, tool } = this;
    const isFresh = pen.isFresh;
    pen.isFresh = false;
    if (store.sketch?.clicks) tool.end();
    else if (isFresh && tool.place) tool.place((dx, dy) => viewport.toImage([viewport.room[0] / 2 + dx, viewport.room[1] / 2 + dy]));
    else return Boolean(tool.next?.(isFresh));
    return true;
  }

  get #adjusts() {
    return this.tool.adjusts && !this.store.sketch;
  }
}
