// Draws one frame with its masks and prompts.

const TEXT = 13;
const UNLISTED = { text: "", colour: "#e6e9ef" }; // marked since the page was loaded

export class Screen {
  #placed = null;
  #pixels = null;
  #layer = document.createElement("canvas");

  constructor(canvas, indices) {
    Object.assign(this, { canvas, indices, context: canvas.getContext("2d") });
  }

  /** With `picked`, the other indices fade. */
  draw({ picture, regions }, { picked, isHidden }) {
    const { canvas, context } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.#placed = null;
    const size = picture ?? regions[0];
    if (!size) return;
    const scale = Math.min(width / size.width, height / size.height);
    const shown = { width: size.width * scale, height: size.height * scale };
    const [left, top] = [(width - shown.width) / 2, (height - shown.height) / 2];
    this.#placed = { left, top, ...shown, regions };
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(left, top);
    if (picture) context.drawImage(picture, 0, 0, shown.width, shown.height);
    else context.fillRect(0, 0, shown.width, shown.height);
    if (isHidden || !regions.length) return;

    const isFaded = (index) => picked !== null && index !== picked;
    this.#fill(regions, shown, (index) => (isFaded(index) ? 0.12 : 0.5));
    const taken = [];
    for (const region of regions) if (!isFaded(region.index)) this.#name(region, shown, taken);
  }

  /** The index under a point of the canvas, or null. */
  indexAt(x, y) {
    if (!this.#placed) return null;
    const { left, top, width, height, regions } = this.#placed;
    const has = (region) => {
      const [column, row] = [((x - left) / width) * region.width, ((y - top) / height) * region.height].map(Math.floor);
      const switches = region.edges.filter((edge) => edge <= column * region.height + row).length;
      return row >= 0 && row < region.height && switches % 2 === 1;
    };
    return regions.findLast(has)?.index ?? null;
  }

  /** Masks run down the columns, so on a layer that lies on its side each run is one fill. Paths are far slower. */
  #fill(regions, shown, alphaOf) {
    const { width, height } = regions[0];
    if (this.#pixels?.width !== height || this.#pixels.height !== width) {
      this.#pixels = new ImageData(height, width);
      Object.assign(this.#layer, { width: height, height: width });
    }
    const pixels = new Uint32Array(this.#pixels.data.buffer).fill(0);
    for (const { edges, index } of regions) {
      const channels = (this.indices[index] ?? UNLISTED).colour.match(/\w\w/g).map((pair) => parseInt(pair, 16));
      const [value] = new Uint32Array(Uint8Array.of(...channels, alphaOf(index) * 255).buffer);
      for (let run = 0; run < edges.length; run += 2) pixels.fill(value, edges[run], edges[run + 1]);
    }
    this.#layer.getContext("2d").putImageData(this.#pixels, 0, 0);
    this.context.save();
    this.context.transform(0, 1, 1, 0, 0, 0);
    this.context.imageSmoothingEnabled = false;
    this.context.drawImage(this.#layer, 0, 0, shown.height, shown.width);
    this.context.restore();
  }

  #name({ index, label, box }, shown, taken) {
    const { context } = this;
    const { text, colour, isGap } = this.indices[index] ?? UNLISTED;
    const [x0, y0, x1, y1] = box.map((value, axis) => value * (axis % 2 ? shown.height : shown.width));
    if (isGap) {
      // A stray index can be a few pixels, which nobody would find without this.
      for (const [strokeStyle, lineWidth] of [["#000", 4], [colour, 2]]) {
        Object.assign(context, { strokeStyle, lineWidth });
        context.strokeRect(x0 - 5, y0 - 5, x1 - x0 + 10, y1 - y0 + 10);
      }
    }
    const name = index ? `${index} ${text}` : `${label} (no index)`;
    Object.assign(context, { font: `600 ${TEXT}px Inter, system-ui, sans-serif`, textBaseline: "middle" });
    const [width, height] = [context.measureText(name).width + 10, TEXT + 6];
    const x = Math.max(0, Math.min(x0, shown.width - width));
    const gap = isGap ? 7 : 2;
    let y = y0 - height - gap;
    if (y < 0) y = y1 < 4 * height ? y1 + gap : 0; // it must not hide a small mask at the top edge
    const isUnder = (other) => x < other.x + other.width && other.x < x + width && Math.abs(other.y - y) < height;
    while (taken.some(isUnder)) y += height;
    taken.push({ x, y, width });
    context.fillStyle = colour;
    context.fillRect(x, y, width, height);
    context.fillStyle = "#000";
    context.fillText(name, x + 5, y + height / 2 + 1);
  }
}
