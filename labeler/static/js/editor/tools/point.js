import { inImage } from "../shapes/plane.js";

export function pointTool({ viewport, pen }) {
  const add = (point) => pen.add({ shape: "point", points: [inImage(point)] });
  return {
    tip: "Click to place a point.",
    press: (at) => ({ click: () => add(viewport.toImage(at)) }),
    place: (near) => add(near(0, 0)),
  };
}
