// Lines and polygons, one click a vertex.

import { fewestPoints, inImage } from "../shapes.js";

const REACH = 8; // screen pixels

export function pathTool(shape, { store, viewport, edits }) {
  const drawn = () => store.sketch?.points ?? [];
  const isAt = (point, at) => point && Math.hypot(...viewport.toScreen(point).map((value, axis) => value - at[axis])) <= REACH;

  function end() {
    if (drawn().length >= fewestPoints[shape]) edits.add(store.sketch);
    else store.set({ tip: `A ${shape} needs at least ${fewestPoints[shape]} points.` });
  }

  return {
    tip: `Click each vertex. To end, press Enter or click the ${shape === "line" ? "last" : "first or last"} one again.`,

    get unfinished() {
      return drawn().length > 0 && `This ${shape} is not finished: Enter ends it.`;
    },

    press: (at) => ({
      click() {
        const points = drawn();
        if (isAt(points.at(-1), at) || (shape === "polygon" && points.length > 2 && isAt(points[0], at))) end();
        else store.set({ sketch: { shape, points: [...points, inImage(viewport.toImage(at))] } });
      },
    }),

    finish(near) {
      if (drawn().length) end();
      else edits.add({ shape, points: [near(-50, 40), near(50, 40), near(0, -50)].slice(0, fewestPoints[shape]).map(inImage) });
    },
  };
}
