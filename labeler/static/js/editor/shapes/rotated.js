// Rotated boxes: four corners, clockwise. Their angles are right angles in pixels, so this works in pixels.
// The handles are a box's eight, then a knob beyond the first side that turns it.

import { MOVES } from "./box.js";
import { midpoint, rounded, sidesOf } from "./plane.js";

export const KNOB = 8;

const toPixels = ([x, y], { width, height }) => [x * width, y * height];
const turned = ([x, y], angle) => [x * Math.cos(angle) - y * Math.sin(angle), x * Math.sin(angle) + y * Math.cos(angle)];

/** Its centre, its angle, and its sides as measured from that centre before turning. */
function frameOf(points, image) {
  const [a, b, c] = points.map((point) => toPixels(point, image));
  const angle = Math.atan2(b[1] - a[1], b[0] - a[0]);
  const [across, down] = turned([c[0] - a[0], c[1] - a[1]], -angle).map((side) => Math.abs(side) / 2);
  return { centre: midpoint(a, c), angle, sides: [-across, -down, across, down] };
}

function placed({ centre, angle }, offset, { width, height }) {
  const [x, y] = turned(offset, angle);
  return [rounded((centre[0] + x) / width), rounded((centre[1] + y) / height)];
}

function measured({ centre, angle }, point, image) {
  const [x, y] = toPixels(point, image);
  return turned([x - centre[0], y - centre[1]], -angle);
}

function pointsOf(frame, image) {
  const [a, b, c, d] = frame.sides;
  const [x0, x1] = [Math.min(a, c), Math.max(a, c, Math.min(a, c) + 1)]; // a side with no length has no angle
  const [y0, y1] = [Math.min(b, d), Math.max(b, d, Math.min(b, d) + 1)];
  return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]].map((offset) => placed(frame, offset, image));
}

/** The box with one side from `a` to `b`, and the opposite side through `c`. */
export function through([a, b, c], image) {
  const frame = { ...frameOf([a, b, b], image), centre: toPixels(a, image) };
  return pointsOf({ ...frame, sides: [0, 0, measured(frame, b, image)[0], measured(frame, c, image)[1]] }, image);
}

/** With right angles again, after a move to an image of another shape. */
export const squared = (points, image) => pointsOf(frameOf(points, image), image);

export function handles({ points }, image) {
  const frame = frameOf(points, image);
  const knob = placed(frame, [0, frame.sides[1] - 26 / (image.scale ?? 1)], image);
  return [...points, ...sidesOf(points).map((side) => midpoint(...side)), knob];
}

export function withHandleAt({ points }, handle, point, image) {
  const frame = frameOf(points, image);
  const offset = measured(frame, point, image);
  if (handle === KNOB) return turnedBy({ points }, Math.atan2(offset[0], -offset[1]), image);
  return { points: pointsOf({ ...frame, sides: frame.sides.map((side, index) => (MOVES[handle].includes(index) ? offset[index % 2] : side)) }, image) };
}

export function turnedBy({ points }, angle, image) {
  const frame = frameOf(points, image);
  return { points: pointsOf({ ...frame, angle: frame.angle + angle }, image) };
}
