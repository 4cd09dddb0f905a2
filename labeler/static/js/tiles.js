// A huge picture's tiles. Level 0 has every pixel, and each further level half as many a side.

const TILE = 512; // judging/pyramids.py has the same
const RETRY_MS = 1500;

export const lastLevel = ({ width, height }) => Math.max(0, Math.ceil(Math.log2(Math.max(width, height) / TILE)));

/** The coarsest level that is sharp when one of the picture's pixels takes `scale` of the screen's. */
export const levelFor = (image, scale) => Math.min(lastLevel(image), Math.max(0, Math.floor(Math.log2(1.2 / scale))));

/** Each tile that touches the box, with its own box. Boxes are in the picture's pixels. */
export function tilesIn({ tiles, width, height }, level, [left, top, right, bottom]) {
  const span = TILE * 2 ** level;
  const found = [];
  for (let row = Math.max(0, Math.floor(top / span)); row * span < Math.min(bottom, height); row++) {
    for (let column = Math.max(0, Math.floor(left / span)); column * span < Math.min(right, width); column++) {
      const url = tiles.replace("{level}-{column}-{row}", `${level}-${column}-${row}`);
      found.push({ url, box: [column * span, row * span, Math.min((column + 1) * span, width), Math.min((row + 1) * span, height)] });
    }
  }
  return found;
}

/** Tries again for as long as `goesOn`, since a worker may still be making the tiles. */
export async function loadTile(url, goesOn) {
  for (let tries = 1; ; tries++) {
    const tile = Object.assign(new Image(), { src: url });
    try {
      await tile.decode();
      return tile;
    } catch (error) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      if (!goesOn(tries)) throw error;
    }
  }
}
