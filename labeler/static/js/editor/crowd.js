// Paints thousands of marks on a canvas. A change repaints only the area that it touches, where a change to one of
// thousands of SVG elements has the browser go through them all.

import { maskPath } from "./figures.js";
import { bounds } from "./shapes.js";
import { around, touches } from "./shapes/plane.js";
import { isRejected } from "./work.js";

const SETTLE_MS = 120;
const MARGIN = 8; // screen pixels that a mark's line may reach beyond its bounds

export class Crowd {
  #marks = null;
  #view = null; // as it was when the canvas was painted
  #settling = 0;

  constructor({ store, viewport, names, parts }, figures) {
    Object.assign(this, { store, viewport, names, figures, canvas: parts.crowd });
  }

  /** Paints these marks, or with null hides the canvas. */
  draw(marks, isSettled = false) {
    const { viewport, canvas } = this;
    const [old, was] = [this.#marks, this.#view];
    if (!marks && !old) return;
    clearTimeout(this.#settling);
    canvas.hidden = !marks;
    if (!marks) return void (this.#marks = this.#view = null);
    const view = { item: this.store.item, looking: this.store.looking, room: viewport.room, x: viewport.x, y: viewport.y, scale: viewport.scale };
    const isSame = (...names) => was && names.every((name) => view[name] === was[name]);
    if (isSame("item") && !isSame("x", "y", "scale") && !isSettled) {
      // While the view moves, what is painted moves with it.
      const stretch = view.scale / was.scale;
      canvas.style.transform = `translate(${view.x - was.x * stretch}px, ${view.y - was.y * stretch}px) scale(${stretch})`;
      this.#settling = setTimeout(() => this.store.item === view.item && this.draw(marks, true), SETTLE_MS);
      return;
    }
    [this.#marks, this.#view] = [marks, view];
    if (isSame(...Object.keys(view))) return void (marks !== old && this.#paint(this.#changed(old, marks)));
    [canvas.width, canvas.height] = view.room.map((side) => side * devicePixelRatio);
    canvas.style.transform = "";
    this.#paint([...viewport.toImage([0, 0]), ...viewport.toImage(view.room)]);
  }

  /** The box round all that differs, if anything does. */
  #changed(old, marks) {
    let [start, end] = [0, 0];
    const most = Math.min(old.length, marks.length);
    while (start < most && old[start] === marks[start]) start++;
    while (end < most - start && old.at(-1 - end) === marks.at(-1 - end)) end++;
    const boxes = [old, marks].flatMap((list) => list.slice(start, list.length - end)).map(({ value }) => bounds(value)).filter(Boolean);
    return boxes.length ? boxes.reduce(around) : null;
  }

  #paint(box) {
    if (!box) return;
    const { viewport, figures } = this;
    const context = this.canvas.getContext("2d");
    const widened = (by) => [-1, 1].flatMap((way) => viewport.toScreen(box.slice(way + 1)).map((side) => Math.round(side + way * by)));
    const [left, top, right, bottom] = widened(MARGIN);
    const reach = widened(2 * MARGIN);
    const near = [...viewport.toImage(reach), ...viewport.toImage(reach.slice(2))];
    context.save();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.beginPath();
    context.rect(left, top, right - left, bottom - top);
    context.clip();
    context.clearRect(left, top, right - left, bottom - top);
    context.translate(viewport.x, viewport.y);
    context.lineCap = context.lineJoin = "round";
    for (const mark of this.#marks) {
      const { value } = mark;
      const own = bounds(value);
      if (!own || !touches(own, near)) continue;
      const dots = (value.keypoints ?? []).map(({ at }) => (at ? `M${figures.pixels(at)}h1v1h-1z` : "")).join("");
      const path = new Path2D(figures.outline(value) + dots);
      const colour = this.names.paintOf(mark);
      context.fillStyle = `${colour}${isRejected(mark) ? "22" : "66"}`;
      if (value.mask) {
        const mask = new Path2D();
        mask.addPath(new Path2D(maskPath(value.mask)), new DOMMatrix().scale(viewport.scale));
        context.fill(mask);
      } else if (value.shape !== "line" && !isRejected(mark) && (mark.verdict || this.store.looking)) context.fill(path);
      context.setLineDash(isRejected(mark) && value.shape !== "point" ? [1, 4] : []);
      for (const [style, width] of [["#000a", 3], [colour, 1.5]]) {
        Object.assign(context, { strokeStyle: style, lineWidth: width + (value.shape === "point" ? 4 : 0) });
        context.stroke(path);
      }
    }
    context.restore();
  }
}
