// Upright boxes. The handles are the four corners, then the middles of the four sides.

import { both, combine, decode, encode, filled } from "../runs.js";
import { boxAround, cornersOf, midpoint, sidesOf } from "./plane.js";

// Which of x0, y0, x1, y1 each handle moves.
export const MOVES = [[0, 1], [2, 1], [2, 3], [0, 3], [1], [2], [3], [0]];

export const handles = ({ box }) => [...cornersOf(box), ...sidesOf(cornersOf(box)).map((side) => midpoint(...side))];

/** Resizes it. A side that moves in over the mask cuts it, or the export would hold pixels outside the box. */
export function withHandleAt({ box: old, mask }, handle, point, image) {
  const [x0, y0, x1, y1] = old.map((side, index) => (MOVES[handle].includes(index) ? point[index % 2] : side));
  const box = boxAround([[x0, y0], [x1, y1]]);
  return { box, ...(mask && { mask: encode(combine(decode(mask), filled(cornersOf(box), image), both), image) }) };
}
