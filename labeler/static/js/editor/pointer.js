// Turns pointer events on the stage into pans, zooms and the gestures of the chosen tool. A drag that no gesture takes pans.

import { inImage } from "./shapes/plane.js";

const DRAG_FROM = 3; // screen pixels

export class Pointer {
  spaceHeld = false;
  #press = null;

  constructor({ store, viewport, toolbox, signal }) {
    Object.assign(this, { store, viewport, toolbox });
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

  get isDown() {
    return this.#press !== null;
  }

  /** Takes back the drag in progress. The clicks of an unfinished shape stay. */
  cancel() {
    this.#press = null;
    this.store.cancelDrag();
    if (!this.store.sketch?.clicks) this.store.set({ sketch: null });
  }

  #down(event) {
    if (!this.store.item || !event.isPrimary) return;
    const at = this.viewport.pointOf(event);
    const pans = event.button !== 0 || this.spaceHeld;
    this.viewport.stage.setPointerCapture(event.pointerId);
    this.#press = { start: at, last: at, moved: false, pans, gesture: pans ? null : this.toolbox.press(at, event) };
  }

  #move(event) {
    if (!this.store.item || !event.isPrimary) return;
    const { store, viewport } = this;
    const at = viewport.pointOf(event);
    const press = this.#press;
    if (store.tool !== "select") store.set({ pointer: inImage(viewport.toImage(at)) });
    if (!press) {
      viewport.stage.style.cursor = this.spaceHeld ? "grab" : this.toolbox.cursor(at);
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
    else this.store.choose([]);
  }
}
