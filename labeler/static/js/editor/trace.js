// Turns a model's pixel mask into a polygon.

import { columns } from "./runs.js";
import { distanceToEdge } from "./shapes/plane.js";
import { grouped } from "./store.js";

/** The mask's separate parts, each as upright strips [x, top, length], from left to right. */
function partsOf(edges, height) {
  const strips = [...columns(edges, height)];
  const leader = strips.map((_, index) => index);
  const find = (index) => {
    while (leader[index] !== index) index = leader[index] = leader[leader[index]];
    return index;
  };
  let first = 0;
  for (const [index, [x, top, length]] of strips.entries()) {
    while (strips[first][0] < x - 1) first++;
    for (let other = first; strips[other][0] < x; other++) {
      if (strips[other][1] < top + length && top < strips[other][1] + strips[other][2]) leader[find(index)] = find(other);
    }
  }
  return [...grouped(strips, (_, index) => find(index)).values()];
}

const isIn = ([column, top, length], x, y) => column === x && top <= y && y < top + length;

/** Walks clockwise along the pixels' outer edges, and gives each corner. */
function ringOf(part) {
  const byColumn = grouped(part, ([column]) => column);
  const has = (x, y) => byColumn.get(Math.floor(x))?.some((strip) => isIn(strip, Math.floor(x), Math.floor(y)));
  const ring = [part[0].slice(0, 2)];
  for (let [x, y] = ring[0], [dx, dy] = [1, 0]; ; ) {
    [x, y] = [x + dx, y + dy];
    if (x === ring[0][0] && y === ring[0][1]) return ring;
    const [right, left] = [has(x + (dx - dy) / 2, y + (dy + dx) / 2), has(x + (dx + dy) / 2, y + (dy - dx) / 2)];
    if (right && !left) continue;
    [dx, dy] = right ? [dy, -dx] : [-dy, dx];
    ring.push([x, y]);
  }
}

/** Douglas and Peucker's method. The last point is left off. */
function simplified(points, tolerance) {
  const distances = points.map((point) => distanceToEdge(point, [points[0], points.at(-1)]));
  const furthest = distances.reduce((best, distance, index) => (distance > distances[best] ? index : best), 0);
  if (distances[furthest] <= tolerance) return [points[0]];
  return [...simplified(points.slice(0, furthest + 1), tolerance), ...simplified(points.slice(furthest), tolerance)];
}

/**
 * The outline of the part that was clicked, or else of the largest, since a model's mask often has stray specks.
 * `exact` follows every pixel, and `points` has few enough vertices to edit. Both are in fractions of the image.
 */
export function outlineAt(edges, [x, y], { width, height }) {
  const size = (part) => part.reduce((sum, strip) => sum + strip[2], 0);
  const parts = partsOf(edges, height).sort((a, b) => size(b) - size(a));
  const isClicked = (part) => size(part) > size(parts[0]) / 20 && part.some((strip) => isIn(strip, Math.floor(x * width), Math.floor(y * height)));
  const part = parts.find(isClicked) ?? parts[0];
  const ring = ringOf(part);
  const few = simplified([...ring, ring[0]], Math.max(1, Math.sqrt(size(part)) / 80));
  const inFractions = (points) => points.map(([column, row]) => [column / width, row / height]);
  return { exact: inFractions(ring), points: inFractions(few.length > 2 ? few : ring) };
}
