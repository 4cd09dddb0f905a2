// Skeletons: a box and named keypoints, each visible, hidden or absent. The handles are the box's eight, then the
// keypoints. An absent one has no place, so its handle is null.

import * as box from "./box.js";
import { around, centreOf, inImage } from "./plane.js";

export const FIRST_KEYPOINT = 8;
export const STATES = ["visible", "hidden", "absent"];

export const handles = (value) => [...box.handles(value), ...value.keypoints.map(({ at }) => at)];

export function withHandleAt(value, handle, point, image) {
  if (handle < FIRST_KEYPOINT) return box.withHandleAt(value, handle, point, image);
  const [place, at] = [handle - FIRST_KEYPOINT, inImage(point)];
  return { box: around(value.box, [...at, ...at]), keypoints: value.keypoints.with(place, { ...value.keypoints[place], at }) };
}

/** A keypoint that was absent comes back in the middle of the box. */
export function withState(value, place, state) {
  const { name, at } = value.keypoints[place];
  return { keypoints: value.keypoints.with(place, { name, state, at: state === "absent" ? null : (at ?? inImage(centreOf(value.box))) }) };
}

/** The lines to draw, as pairs of points. `skeleton` is the label's, from the schema. */
export function bones(keypoints, skeleton) {
  const places = new Map(keypoints.map(({ name, at }) => [name, at]));
  return (skeleton?.edges ?? []).map((edge) => edge.map((end) => places.get(skeleton.points[end]))).filter(([from, to]) => from && to);
}
