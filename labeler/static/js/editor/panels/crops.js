// The small pictures in the mark list, cut from the picture on the stage.

import { html } from "../../dom.js";
import { bounds } from "../shapes.js";
import { centreOf } from "../shapes/plane.js";

const SIDE = 62;
const MIN_WINDOW = 24; // of the picture's pixels
const PAINT_AFTER_MS = 50; // the image and its marks come first

export class Crops {
  #wanted = [];
  #made = new WeakMap(); // a mark's value, to its canvas

  constructor({ viewport, names }) {
    Object.assign(this, { viewport, names });
  }

  of(mark) {
    const { value } = mark;
    if (!bounds(value)) return html("span", { class: "crop" });
    if (!this.#made.has(value)) {
      const canvas = html("canvas", { class: "crop", width: 0, height: 0 });
      this.#made.set(value, canvas);
      if (this.#wanted.push([canvas, value]) === 1) setTimeout(() => this.#paint(), PAINT_AFTER_MS);
    }
    return this.#made.get(value);
  }

  #paint() {
    const { picture } = this.viewport;
    const size = [picture.naturalWidth, picture.naturalHeight];
    for (const [canvas, value] of this.#wanted.splice(0)) {
      if (!canvas.isConnected || !size[0]) {
        this.#made.delete(value);
        continue;
      }
      const box = bounds(value).map((side, index) => side * size[index % 2]);
      const finer = this.viewport.isTiled ? size[0] / this.viewport.image.width : 1;
      const reach = value.shape === "point" ? (finer * Math.max(...size)) / 10 : Math.max(finer * MIN_WINDOW, 1.2 * (box[2] - box[0]), 1.2 * (box[3] - box[1]));
      const [left, top] = centreOf(box).map((middle) => middle - reach / 2);
      const side = (canvas.width = canvas.height = Math.round(SIDE * devicePixelRatio));
      const context = canvas.getContext("2d");
      context.drawImage(picture, left, top, reach, reach, 0, 0, side, side);
      // What lies outside the mark is dimmed, so that a loose box shows.
      const [x0, y0, x1, y1] = box.map((edge, index) => ((edge - (index % 2 ? top : left)) * side) / reach);
      context.rect(0, 0, side, side);
      if (value.shape === "point") context.arc(x0, y0, side / 6, 0, 2 * Math.PI);
      else context.rect(x0, y0, Math.max(2, x1 - x0), Math.max(2, y1 - y0));
      context.fillStyle = "#0006";
      context.fill("evenodd");
      const window = [left, top, left + reach, top + reach].map((edge, index) => edge / size[index % 2]);
      this.viewport.paintClose(canvas, window).then((isPainted) => isPainted && context.fill("evenodd"));
    }
  }
}
