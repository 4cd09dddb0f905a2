// Where the image lies on the stage. "Screen" points are CSS pixels from the stage's top left corner.

const MARGIN = 20;
const MAX_SCALE = 40;
export const PIXELATED_FROM = 3; // screen pixels to one of the picture's
const FOLLOW_SHARE = 0.55; // of the stage that a mark fills when it is zoomed to
const FOLLOW_MAX = 6; // past this, a speck is only a blur

export class Viewport extends EventTarget {
  scale = 1;
  x = 0;
  y = 0;
  hasShownAll = false; // of this image, for long enough to be painted
  #image = { width: 1, height: 1 };
  #picture;
  #isFitted = true;
  #wantsFull = false;
  #tiles = null; // loaded with the first huge picture that needs them

  constructor(stage, signal) {
    super();
    this.stage = stage;
    this.#picture = stage.querySelector("img");
    this.room = [stage.clientWidth, stage.clientHeight];
    const observer = new ResizeObserver(() => {
      this.room = [stage.clientWidth, stage.clientHeight];
      if (this.#isFitted) this.fit();
      else this.#place(this.scale, this.x, this.y);
    });
    observer.observe(stage);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** `picture` is an <img> that is already decoded, so it is painted in the next frame. */
  show(image, picture) {
    this.#image = image;
    this.#wantsFull = this.hasShownAll = false;
    this.#swap(picture);
    this.fit();
  }

  get size() {
    return [this.#image.width * this.scale, this.#image.height * this.scale];
  }

  /** The image's size in its own pixels, with the zoom. */
  get image() {
    return { width: this.#image.width, height: this.#image.height, scale: this.scale };
  }

  get #showsAll() {
    return this.x >= -1 && this.y >= -1 && this.x + this.size[0] <= this.room[0] + 1 && this.y + this.size[1] <= this.room[1] + 1;
  }

  /** The sharpest picture that has loaded. */
  get picture() {
    return this.#picture;
  }

  /** The part of the image that the stage has room for. */
  get view() {
    return [...this.toImage([0, 0]), ...this.toImage(this.room)];
  }

  /** For a huge picture, paints the box over all of a canvas, sharply. Resolves to whether it did. */
  async paintClose(canvas, box) {
    const image = this.#image;
    return this.isTiled && (await this.#tiles).paintClose(image, canvas, box);
  }

  get isTiled() {
    return Boolean(this.#image.tiles);
  }

  get #fitScale() {
    const [width, height] = this.room.map((side) => Math.max(1, side - 2 * MARGIN));
    return Math.min(width / this.#image.width, height / this.#image.height, MAX_SCALE);
  }

  pointOf(event) {
    const { left, top } = this.stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  toScreen([x, y]) {
    const [width, height] = this.size;
    return [this.x + x * width, this.y + y * height];
  }

  toImage([x, y]) {
    const [width, height] = this.size;
    return [(x - this.x) / width, (y - this.y) / height];
  }

  fit() {
    this.#centre([0.5, 0.5], this.#fitScale);
    this.#isFitted = true;
  }

  zoomTo([x0, y0, x1, y1]) {
    const needed = [(x1 - x0) * this.#image.width, (y1 - y0) * this.#image.height];
    const filling = Math.min(...needed.map((side, axis) => (this.room[axis] * FOLLOW_SHARE) / side));
    const most = Math.max(FOLLOW_MAX, this.#fitScale);
    if (filling <= this.#fitScale) this.fit();
    else this.#centre([(x0 + x1) / 2, (y0 + y1) / 2], Math.min(filling, most));
  }

  /** Pans only if the box is out of sight. */
  reveal([x0, y0, x1, y1]) {
    const middle = [(x0 + x1) / 2, (y0 + y1) / 2];
    if (this.toScreen(middle).some((value, axis) => value < 0 || value > this.room[axis])) this.#centre(middle, this.scale);
  }

  zoomBy(factor, [x, y] = this.room.map((side) => side / 2)) {
    const scale = Math.min(MAX_SCALE, Math.max(this.#fitScale / 2, this.scale * factor));
    const ratio = scale / this.scale;
    this.#place(scale, x - (x - this.x) * ratio, y - (y - this.y) * ratio);
  }

  panBy(dx, dy) {
    // The image always reaches the middle of the stage, so it cannot be lost.
    const within = (value, axis) => Math.min(this.room[axis] / 2, Math.max(this.room[axis] / 2 - this.size[axis], value));
    this.#place(this.scale, within(this.x + dx, 0), within(this.y + dy, 1));
  }

  #centre([x, y], scale) {
    const { width, height } = this.#image;
    this.#place(scale, this.room[0] / 2 - x * width * scale, this.room[1] / 2 - y * height * scale);
  }

  #place(scale, x, y) {
    Object.assign(this, { scale, x, y });
    this.#isFitted = false;
    this.#lay();
    this.#sharpen();
    queueMicrotask(() => (this.hasShownAll ||= this.#showsAll));
    this.dispatchEvent(new Event("change"));
  }

  #lay() {
    const [width, height] = this.size;
    Object.assign(this.#picture.style, {
      width: `${width}px`,
      height: `${height}px`,
      transform: `translate(${this.x}px, ${this.y}px)`,
      imageRendering: width >= PIXELATED_FROM * this.#picture.naturalWidth ? "pixelated" : "auto",
    });
  }

  #swap(picture) {
    this.#picture.replaceWith(picture);
    this.#picture = picture;
  }

  /** When the zoom has outrun the preview, fetches every pixel of a large image, or the tiles in view of a huge one. */
  async #sharpen() {
    const image = this.#image;
    if (image.tiles) this.#tiles ??= import("./tile-layer.js").then(({ TileLayer }) => new TileLayer(this));
    this.#tiles?.then((layer) => layer.draw(this.#image));
    const isCoarse = this.scale > this.#fitScale && this.size[0] * devicePixelRatio > this.#picture.naturalWidth * 1.2;
    if (image.tiles || this.#wantsFull || image.full === image.preview || !isCoarse) return;
    this.#wantsFull = true;
    const picture = await loadPicture(image.full).catch(() => null);
    if (!picture || image !== this.#image) return;
    this.#swap(picture);
    this.#lay();
  }
}

export async function loadPicture(url) {
  const picture = Object.assign(new Image(), { src: url, alt: "", decoding: "sync" });
  // A browser may refuse to decode a huge picture ahead of time, and still paint it.
  await picture.decode().catch((error) => picture.naturalWidth || Promise.reject(error));
  return picture;
}
