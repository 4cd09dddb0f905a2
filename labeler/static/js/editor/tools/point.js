import { inImage } from "../shapes.js";

export function pointTool({ viewport, edits }) {
  const add = (point) => edits.add({ shape: "point", points: [inImage(point)] });
  return {
    tip: "Click to place a point.",
    press: (at) => ({ click: () => add(viewport.toImage(at)) }),
    finish: (near) => add(near(0, 0)),
  };
}
