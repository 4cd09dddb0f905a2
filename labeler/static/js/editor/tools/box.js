import { areaOf, boxAround } from "../shapes/plane.js";

export function boxTool({ store, viewport, pen }) {
  return {
    tip: "Drag to draw a box. Click a mark to adjust it.",
    freshTip: "Drag to draw a box, or press Enter to place one and adjust it with the arrows.",
    adjusts: true,

    press(at) {
      const start = viewport.toImage(at);
      return {
        drag: (to) => store.set({ sketch: { shape: "box", box: boxAround([start, viewport.toImage(to)]) } }),
        drop: () => (store.sketch && areaOf(store.sketch.box) ? pen.add(store.sketch) : store.set({ sketch: null })),
      };
    },

    place: (near) => pen.add({ shape: "box", box: boxAround([near(-50, -50), near(50, 50)]) }),
  };
}
