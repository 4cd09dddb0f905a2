// Paints the tiles in view over a huge picture's preview. Until one has come, a coarser one or the preview shows.

import { html } from "../dom.js";
import { lastLevel, levelFor, loadTile, tilesIn } from "../tiles.js";
import { PIXELATED_FROM } from "./viewport.js";

const KEPT = 200; // tiles, of 1 MB each when decoded
const AT_ONCE = 4; // of a browser's six connections, so that drafts still get through
const SLOW_MS = 700;

const inPixels = (box, { width, height }) => box.map((share, index) => share * (index % 2 ? height : width));

function paintTile(canvas, tile, box, level, view, scale) {
  const [left, top, right, bottom] = box.map((edge, index) => Math.round((edge - view[index % 2]) * scale)); // or seams would show
  const own = [box[2] - box[0], box[3] - box[1]].map((side) => side / 2 ** level);
  canvas.getContext("2d").drawImage(tile, 0, 0, ...own, left, top, right - left, bottom - top);
}

export class TileLayer {
  #image = null;
  #loaded = new Map(); // by address, the least lately painted first
  #loading = new Set();
  #wanted = []; // addresses that are in view and have not come, from the middle outwards
  #slow = 0;
  #closeUps = Promise.resolve();

  constructor(viewport) {
    this.viewport = viewport;
    this.canvas = html("canvas", { class: "tiles", "aria-hidden": true, hidden: true });
    this.note = html("p", { class: "sharpening", role: "status", hidden: true }, "Loading the sharp picture…");
    viewport.picture.after(this.canvas, this.note);
  }

  draw(image = this.#image) {
    const { viewport, canvas } = this;
    this.#image = image;
    canvas.hidden = !image.tiles || viewport.size[0] * devicePixelRatio <= viewport.picture.naturalWidth * 1.2;
    this.#wanted = canvas.hidden ? [] : this.#paint();
    canvas.dataset.waiting = this.#wanted.length;
    if (this.#wanted.length) this.#slow ||= setTimeout(() => (this.note.hidden = false), SLOW_MS);
    else {
      clearTimeout(this.#slow);
      [this.#slow, this.note.hidden] = [0, true];
    }
    for (const url of this.#wanted) if (this.#loading.size < AT_ONCE && !this.#loading.has(url)) this.#fetch(url);
  }

  /** Paints a close-up of the box on a canvas. They go one at a time, so that rows that scroll away fetch little. */
  paintClose(image, canvas, box) {
    const paint = async () => {
      const view = inPixels(box, image);
      const scale = canvas.width / (view[2] - view[0]);
      const level = levelFor(image, scale);
      if (!canvas.isConnected) return false;
      const tiles = tilesIn(image, level, view);
      const pictures = await Promise.all(tiles.map(({ url }) => this.#loaded.get(url) ?? loadTile(url, () => canvas.isConnected)));
      canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
      tiles.forEach((tile, place) => paintTile(canvas, pictures[place], tile.box, level, view, scale));
      return true;
    };
    return (this.#closeUps = this.#closeUps.then(paint).catch(() => false));
  }

  /** Paints the tiles that have come, and returns the addresses of those that it lacks. */
  #paint() {
    const { viewport, canvas } = this;
    const image = this.#image;
    const scale = viewport.scale * devicePixelRatio;
    const view = inPixels(viewport.view, image);
    const sharp = levelFor(image, scale);
    const missing = tilesIn(image, sharp, view).filter(({ url }) => !this.#loaded.has(url));
    const room = viewport.room.map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== room[0] || canvas.height !== room[1]) [canvas.width, canvas.height] = room;
    const context = canvas.getContext("2d");
    context.clearRect(0, 0, ...room);
    context.imageSmoothingEnabled = scale < PIXELATED_FROM;
    for (let level = missing.length ? lastLevel(image) : sharp; level >= sharp; level--) {
      for (const { url, box } of tilesIn(image, level, view)) {
        const tile = this.#loaded.get(url);
        if (!tile) continue;
        this.#loaded.delete(url);
        this.#loaded.set(url, tile);
        paintTile(canvas, tile, box, level, view, scale);
      }
    }
    const away = ({ box }) => Math.hypot(box[0] + box[2] - view[0] - view[2], box[1] + box[3] - view[1] - view[3]);
    return missing.sort((one, other) => away(one) - away(other)).map(({ url }) => url);
  }

  async #fetch(url) {
    this.#loading.add(url);
    const tile = await loadTile(url, () => this.canvas.isConnected && this.#wanted.includes(url)).catch(() => null);
    this.#loading.delete(url);
    if (tile) this.#loaded.set(url, tile);
    if (this.#loaded.size > KEPT) this.#loaded.delete(this.#loaded.keys().next().value);
    if (this.canvas.isConnected) this.draw();
  }
}
