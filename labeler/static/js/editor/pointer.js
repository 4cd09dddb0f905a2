// Turns pointer events on the stage into pans, zooms and calls to the chosen tool.
//
// A tool's `press(point, event)` returns a gesture, {click?, drag?, drop?}. A drag that no gesture takes pans.

import { inImage } from "./shapes.js";
import { boxTool } from "./tools/box.js";
import { brushTool, regionTool } from "./tools/mask.js";
import { pathTool } from "./tools/path.js";
import { pointTool } from "./tools/point.js";
import { selectTool } from "./tools/select.js";

const DRAG_FROM = 3; // screen pixels

export class Pointer {
  spaceHeld = false;
  #press = null;

  constructor(editor) {
    const { store, viewport, signal } = editor;
    Object.assign(this, { store, viewport });
    this.tools = {
      select: selectTool(editor),
      box: boxTool(editor),
      point: pointTool(editor),
      line: pathTool("line", editor),
      polygon: pathTool("polygon", editor),
      region: regionTool(editor),
      brush: brushTool(false, editor),
      eraser: brushTool(true, editor),
    };
    const on = (type, listener) => viewport.stage.addEventListener(type, listener, { signal, passive: false });
    on("pointerdown", (event) => this.#down(event));
    on("pointermove", (event) => this.#move(event));
    on("pointerup", () => this.#up());
    on("pointercancel", () => this.cancel());
    on("pointerleave", () => store.pointer && store.set({ pointer: null }));
    on("contextmenu", (event) => event.preventDefault());
    on("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      viewport.zoomBy(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), viewport.pointOf(event)); // Ctrl: a pinch
    });
  }

  get tool() {
    return this.tools[this.store.tool];
  }

  get isDown() {
    return this.#press !== null;
  }

  /** What submitting now would lose, in words, if anything. */
  get unfinished() {
    return this.tool.unfinished || this.tools.region.unfinished;
  }

  /** Enter with a drawing tool: ends the shape, or places a new one in the middle of the view. */
  finish() {
    const [width, height] = this.viewport.room;
    this.tool.finish((dx, dy) => this.viewport.toImage([width / 2 + dx, height / 2 + dy]));
  }

  cancel() {
    this.#press = null;
    this.store.cancelDrag();
    this.store.set({ sketch: null });
  }

  #down(event) {
    if (!this.store.item || !event.isPrimary) return;
    const at = this.viewport.pointOf(event);
    const pans = event.button !== 0 || this.spaceHeld;
    this.viewport.stage.setPointerCapture(event.pointerId);
    this.#press = { start: at, last: at, moved: false, pans, gesture: pans ? null : this.#gesture(at, event) };
  }

  /** On a question, empty ground draws a witness, so that several take no key between them. */
  #gesture(at, event) {
    const shape = this.store.work.witnessShape;
    const draws = this.store.tool === "select" && (shape === "box" || shape === "point");
    return this.tool.press(at, event) ?? (draws ? this.tools[shape].press(at) : null);
  }

  #move(event) {
    if (!this.store.item || !event.isPrimary) return;
    const { store, viewport } = this;
    const at = viewport.pointOf(event);
    const press = this.#press;
    if (store.tool !== "select") store.set({ pointer: inImage(viewport.toImage(at)) });
    if (!press) {
      viewport.stage.style.cursor = this.spaceHeld ? "grab" : (this.tool.cursor?.(at) ?? "crosshair");
      return;
    }
    // Where a drag would only pan, a click gets more slack: hands drift when they place vertices quickly.
    const slack = press.gesture && !press.gesture.drag ? DRAG_FROM * 3 : DRAG_FROM;
    press.moved ||= Math.hypot(at[0] - press.start[0], at[1] - press.start[1]) >= slack;
    if (!press.moved) return;
    if (press.gesture?.drag) press.gesture.drag(at);
    else viewport.panBy(at[0] - press.last[0], at[1] - press.last[1]);
    press.last = at;
  }

  #up() {
    const press = this.#press;
    this.#press = null;
    if (!press || press.pans) return;
    if (press.moved) press.gesture?.drop?.();
    else if (press.gesture?.click) press.gesture.click();
    else if (!press.gesture || this.store.tool === "select") this.store.set({ focus: null, handle: null });
  }
}
