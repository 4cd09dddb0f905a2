import { boxBetween } from "../shapes.js";

export function boxTool({ store, viewport, edits }) {
  return {
    tip: "Drag to draw a box, or press Enter to place one and adjust it with the arrows.",

    press(at) {
      const start = viewport.toImage(at);
      return {
        drag: (to) => store.set({ sketch: { shape: "box", box: boxBetween(start, viewport.toImage(to)) } }),
        drop() {
          const box = store.sketch?.box;
          if (box && box[0] < box[2] && box[1] < box[3]) edits.add(store.sketch);
          else store.set({ sketch: null });
        },
      };
    },

    finish(near) {
      edits.add({ shape: "box", box: boxBetween(near(-50, -50), near(50, 50)) });
    },
  };
}
