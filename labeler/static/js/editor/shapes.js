// Geometry of marks of any shape, in fractions of the image. A function that changes a mark returns its new fields.
// `image` is {width, height} in pixels.

import { boundsOf, decode, encode, shifted } from "./runs.js";
import * as box from "./shapes/box.js";
import { areaOf, around, boxAround, clamp, cornersOf, inImage, rounded, sidesOf } from "./shapes/plane.js";
import * as rotated from "./shapes/rotated.js";
import * as skeleton from "./shapes/skeleton.js";

const path = {
  handles: ({ points }) => points,
  withHandleAt: (value, handle, point) => withVertices(value, value.points.with(handle, inImage(point))),
};
const KINDS = { box, rotated, skeleton, point: path, line: path, polygon: path, note: path };

export const fewestPoints = { point: 1, line: 2, polygon: 3 };
export const isPath = ({ shape }) => shape === "line" || shape === "polygon";
export const hasArea = ({ shape }) => ["box", "polygon", "rotated", "skeleton"].includes(shape);

export const outline = ({ box: sides, points }) => (sides ? cornersOf(sides) : points);
export const bounds = ({ box: sides, points }) => sides ?? (points.length ? boxAround(points) : null);
export const area = (value) => areaOf(bounds(value));
export const edges = (value) => sidesOf(outline(value)).slice(0, value.shape === "line" ? -1 : undefined);

/** What can be dragged. */
export const handles = (value, image) => KINDS[value.shape].handles(value, image);
export const withHandleAt = (value, handle, point, image) => KINDS[value.shape].withHandleAt(value, handle, point, image);

/** Gives it these vertices. A polygon loses its mask, which exports would prefer to the new outline. */
export const withVertices = ({ shape, mask }, points) => ({ points, ...(mask && shape === "polygon" && { mask: null }) });

function extent(value, image) {
  // A rotated box may hang over the edge, as long as its middle is inside.
  const own = value.shape === "rotated" ? boxAround([[0, 1].map((axis) => (value.points[0][axis] + value.points[2][axis]) / 2)]) : bounds(value);
  const places = (value.keypoints ?? []).filter(({ at }) => at).map(({ at }) => [...at, ...at]);
  return [own, ...places, ...(value.mask ? [boundsOf(decode(value.mask), image)] : [])].reduce(around);
}

/** Moves marks together, with their masks and keypoints. They stop at the image's edge, and so keep their size. */
export function movedBy(values, wanted, image) {
  const all = values.map((value) => extent(value, image)).reduce(around);
  const size = [image.width, image.height];
  let shift = wanted.map((way, axis) => clamp(way, -all[axis], 1 - all[axis + 2]));
  const pixels = shift.map((way, axis) => Math.trunc(way * size[axis] + Math.sign(way) * 1e-3));
  if (values.some(({ mask }) => mask)) shift = pixels.map((way, axis) => way / size[axis]);
  return values.map(({ shape, box: sides, points, keypoints, mask }) => {
    const place = shape === "rotated" ? rounded : (number) => rounded(clamp(number));
    const move = (numbers) => numbers.map((number, index) => (shift[index % 2] ? place(number + shift[index % 2]) : number));
    return {
      ...(sides ? { box: move(sides) } : { points: points.map(move) }),
      ...(keypoints && { keypoints: keypoints.map((keypoint) => ({ ...keypoint, at: keypoint.at && move(keypoint.at) })) }),
      ...(mask && { mask: encode(shifted(decode(mask), pixels, image), image) }),
    };
  });
}

export function encloses(value, [x, y]) {
  const crosses = ([[x0, y0], [x1, y1]]) => y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
  return hasArea(value) && edges(value).filter(crosses).length % 2 === 1;
}
