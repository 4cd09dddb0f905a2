// Pixel masks. COCO numbers an image's pixels down each column in turn. Here a mask is the sorted numbers at which
// it switches on or off, so painting costs the same on any size of image and loses no pixel.

const decoded = new WeakMap();

export function decode(mask) {
  if (!mask) return [];
  if (decoded.has(mask)) return decoded.get(mask);
  const runs = [];
  let [value, unit, position] = [0, 1, 0];
  for (const character of mask.counts) {
    const code = character.charCodeAt(0) - 48;
    value += (code & 31) * unit;
    unit *= 32;
    if (code & 32) continue;
    runs.push(value - (code & 16 ? unit : 0) + (runs.length > 2 ? runs.at(-2) : 0));
    [value, unit] = [0, 1];
  }
  const edges = runs.map((run) => (position += run));
  if (edges.length % 2) edges.pop();
  decoded.set(mask, edges);
  return edges;
}

export function encode(edges, { width, height }) {
  if (!edges.length) return null;
  const ends = edges.at(-1) === width * height ? edges : [...edges, width * height];
  const runs = ends.map((end, index) => end - (ends[index - 1] ?? 0));
  let counts = "";
  for (const [index, run] of runs.entries()) {
    let value = run - (index > 2 ? runs[index - 2] : 0);
    for (let more = true; more; ) {
      const digit = value & 31;
      value >>= 5;
      more = value !== (digit & 16 ? -1 : 0);
      counts += String.fromCharCode(48 + digit + (more ? 32 : 0));
    }
  }
  return { size: [height, width], counts };
}

/** `keep(inA, inB)` says which pixels the result has. */
export function combine(a, b, keep) {
  const edges = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const at = Math.min(a[i] ?? Infinity, b[j] ?? Infinity);
    while (a[i] === at) i++;
    while (b[j] === at) j++;
    if (keep(i % 2 === 1, j % 2 === 1) !== (edges.length % 2 === 1)) edges.push(at);
  }
  return edges;
}

/** The pixels whose centres are within `radius` of x, y. */
export function disc([x, y], radius, { width, height }) {
  const edges = [];
  for (let column = Math.max(0, Math.floor(x - radius)); column < Math.min(width, x + radius); column++) {
    const reach = Math.sqrt(radius ** 2 - (column + 0.5 - x) ** 2);
    const [top, bottom] = [Math.max(0, Math.round(y - reach)), Math.min(height, Math.round(y + reach))];
    if (top < bottom) edges.push(column * height + top, column * height + bottom);
  }
  return edges;
}

/** Upright strips, as [x, top, length]. */
export function* columns(edges, height) {
  for (let index = 0; index < edges.length; index += 2) {
    for (let start = edges[index], length; start < edges[index + 1]; start += length) {
      length = Math.min(edges[index + 1] - start, height - (start % height));
      yield [Math.floor(start / height), start % height, length];
    }
  }
}

export function boundsOf(edges, { width, height }) {
  let [x0, y0, x1, y1] = [width, height, 0, 0];
  for (const [x, top, length] of columns(edges, height)) {
    [x0, y0, x1, y1] = [Math.min(x0, x), Math.min(y0, top), Math.max(x1, x + 1), Math.max(y1, top + length)];
  }
  return [x0 / width, y0 / height, x1 / width, y1 / height];
}

export const either = (a, b) => a || b;
export const both = (a, b) => a && b;
export const less = (a, b) => a && !b;

/** The pixels whose centres are inside a polygon, which is in fractions of the image. */
export function filled(points, { width, height }) {
  const crossings = [];
  for (const [index, from] of points.entries()) {
    const [[x0, y0], [x1, y1]] = [from, points[(index + 1) % points.length]].map(([x, y]) => [x * width, y * height]).sort((a, b) => a[0] - b[0]);
    for (let column = Math.max(0, Math.ceil(x0 - 0.5)); column < Math.min(width, x1 - 0.5); column++) {
      const y = y0 + ((column + 0.5 - x0) * (y1 - y0)) / (x1 - x0);
      crossings.push(column * height + Math.min(height, Math.max(0, Math.round(y))));
    }
  }
  return combine(crossings.sort((a, b) => a - b), [], either); // which drops the runs with no length
}

/** Moves it by whole pixels. The caller keeps it inside the image. */
export const shifted = (edges, [dx, dy], { height }) => edges.map((edge) => edge + dx * height + dy);
