// Points and boxes, in fractions of the image.

export const clamp = (value, low = 0, high = 1) => Math.min(high, Math.max(low, value));
export const rounded = (value) => Math.round(value * 1e7) / 1e7;
export const tidy = (value) => rounded(clamp(value));

export const inImage = ([x, y]) => [tidy(x), tidy(y)];
export const midpoint = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
export const centreOf = (box) => midpoint(box, box.slice(2));
export const cornersOf = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
export const sidesOf = (points) => points.map((point, index) => [point, points[(index + 1) % points.length]]);
export const around = (a, b) => a.map((side, index) => (index < 2 ? Math.min : Math.max)(side, b[index]));
export const boxAround = (points) => points.map(([x, y]) => [x, y, x, y]).reduce(around).map(tidy);
export const padded = ([x0, y0, x1, y1], [dx, dy]) => [x0 - dx, y0 - dy, x1 + dx, y1 + dy].map(tidy);
export const holds = (outer, inner) => outer[0] <= inner[0] && outer[1] <= inner[1] && inner[2] <= outer[2] && inner[3] <= outer[3];
export const touches = (a, b) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];
export const areaOf = ([x0, y0, x1, y1]) => Math.max(0, x1 - x0) * Math.max(0, y1 - y0);

export function iou(a, b) {
  const shared = areaOf(a.map((side, index) => (index < 2 ? Math.max : Math.min)(side, b[index])));
  return shared && shared / (areaOf(a) + areaOf(b) - shared);
}

export function distanceToEdge([x, y], [[x0, y0], [x1, y1]]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1));
  return Math.hypot(x - x0 - along * dx, y - y0 - along * dy);
}
