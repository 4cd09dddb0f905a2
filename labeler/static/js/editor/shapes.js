// Geometry of marks, in fractions of the image. Every function returns a new value.

const clamp = (value, low = 0, high = 1) => Math.min(high, Math.max(low, value));
const tidy = (value) => Math.round(clamp(value) * 1e7) / 1e7;

export const inImage = ([x, y]) => [tidy(x), tidy(y)];
export const midpoint = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
export const boxBetween = ([x0, y0], [x1, y1]) =>
  [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)].map(tidy);

export function outline({ box, points }) {
  if (!box) return points;
  const [x0, y0, x1, y1] = box;
  return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
}

export function bounds(value) {
  if (value.box || !value.points.length) return value.box;
  const [xs, ys] = [0, 1].map((axis) => value.points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export function area(value) {
  const [x0, y0, x1, y1] = bounds(value);
  return (x1 - x0) * (y1 - y0);
}

export function edges(value) {
  const points = outline(value);
  const all = points.map((point, index) => [point, points[(index + 1) % points.length]]);
  return value.shape === "line" ? all.slice(0, -1) : all;
}

/** What can be dragged: a path's vertices, or a box's corners and then the middles of its sides. */
export function handles(value) {
  return value.box ? [...outline(value), ...edges(value).map((edge) => midpoint(...edge))] : value.points;
}

// Which of x0, y0, x1, y1 each of a box's handles moves.
const MOVES = [[0, 1], [2, 1], [2, 3], [0, 3], [1], [2], [3], [0]];

export function withHandleAt(value, handle, point) {
  if (!value.box) return { points: value.points.with(handle, inImage(point)) };
  const box = value.box.map((side, index) => (MOVES[handle].includes(index) ? tidy(point[index % 2]) : side));
  return { box: [Math.min(box[0], box[2]), Math.min(box[1], box[3]), Math.max(box[0], box[2]), Math.max(box[1], box[3])] };
}

/** Stops at the image's edge, so that the shape keeps its size. */
export function movedBy(value, [wantedX, wantedY]) {
  const [x0, y0, x1, y1] = bounds(value);
  const shift = [clamp(wantedX, -x0, 1 - x1), clamp(wantedY, -y0, 1 - y1)];
  const move = (number, index) => (shift[index % 2] ? tidy(number + shift[index % 2]) : number);
  return value.box ? { box: value.box.map(move) } : { points: value.points.map((point) => point.map(move)) };
}

export const fewestPoints = { point: 1, line: 2, polygon: 3 };

export function distanceToEdge([x, y], [[x0, y0], [x1, y1]]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1));
  return Math.hypot(x - x0 - along * dx, y - y0 - along * dy);
}

export function encloses(value, [x, y]) {
  if (value.shape !== "box" && value.shape !== "polygon") return false;
  const crosses = ([[x0, y0], [x1, y1]]) => y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
  return edges(value).filter(crosses).length % 2 === 1;
}
