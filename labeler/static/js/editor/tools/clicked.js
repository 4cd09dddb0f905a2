// Shapes that take several clicks. Until one is finished it is the store's sketch, {tool, clicks}, which drafts keep.
// Each tool's `preview(clicks)` is the value to draw meanwhile, and its last click is where the pointer is.

import { fewestPoints } from "../shapes.js";
import { areaOf, around, boxAround, holds, inImage, padded } from "../shapes/plane.js";
import { through } from "../shapes/rotated.js";
import { withFix } from "../work.js";

const REACH = 8; // screen pixels
const EXTREMES = ["top", "bottom", "left", "right"];

function clicksOf(noun, { store, viewport }) {
  const drawn = () => store.sketch?.clicks ?? [];
  return {
    drawn,
    placeOf: (at) => inImage(viewport.toImage(at)),
    isAt: (point, at, reach = REACH) => point && Math.hypot(...viewport.toScreen(point).map((value, axis) => value - at[axis])) <= reach,
    keep: (clicks, more) => store.setSketch({ ...store.sketch, ...more, tool: store.tool, clicks }),
    unfinished: () => drawn().length > 0 && `This ${noun} is not finished.`,
  };
}

export function pathTool(shape, editor) {
  const { store, pen } = editor;
  const { drawn, placeOf, isAt, keep, unfinished } = clicksOf(shape, editor);

  function end() {
    if (drawn().length >= fewestPoints[shape]) return pen.add({ shape, points: drawn() });
    store.set({ tip: `A ${shape} needs at least ${fewestPoints[shape]} points.` });
  }

  return {
    tip: `Click each vertex. To end, press Enter or click the ${shape === "line" ? "last" : "first or last"} one again.`,
    unfinished,
    end,
    preview: (points) => ({ shape: "line", points }),
    press: (at) => ({
      click() {
        const points = drawn();
        const isEnd = isAt(points.at(-1), at) || (shape === "polygon" && points.length > 2 && isAt(points[0], at));
        return isEnd ? end() : keep([...points, placeOf(at)]);
      },
    }),
    place: (near) => pen.add({ shape, points: [near(-50, 40), near(50, 40), near(0, -50)].slice(0, fewestPoints[shape]).map(inImage) }),
  };
}

/** A box from an object's four outermost points, which are easier to hit than corners that lie in empty space. */
export function extremeTool(editor) {
  const { store, pen } = editor;
  const { drawn, placeOf, isAt, keep, unfinished } = clicksOf("box", editor);
  return {
    get tip() {
      return `Click the object's ${EXTREMES.join(", ")} points, in any order: ${drawn().length} of 4.`;
    },
    unfinished,
    end: () => store.set({ tip: "This box needs all four points. Esc drops it." }),
    preview: (points) => ({ shape: "box", box: boxAround(points) }),
    press: (at) => ({
      click() {
        if (isAt(drawn().at(-1), at, 1)) return; // a double click
        const points = [...drawn(), placeOf(at)];
        if (points.length < 4) return keep(points);
        return areaOf(boxAround(points)) ? pen.add({ shape: "box", box: boxAround(points) }) : store.set({ tip: "Those points are all in one line." });
      },
    }),
  };
}

export function rotatedTool(editor) {
  const { store, viewport, pen } = editor;
  const { drawn, placeOf, isAt, keep, unfinished } = clicksOf("rotated box", editor);
  const preview = (points) => (points.length < 3 ? { shape: "line", points } : { shape: "rotated", points: through(points, viewport.image) });

  function click(at) {
    if (isAt(drawn().at(-1), at, 2)) return;
    const points = [...drawn(), placeOf(at)];
    return points.length < 3 ? keep(points) : pen.add(preview(points));
  }

  return {
    get tip() {
      return drawn().length < 2 ? "Drag along one side of the object, or click its two ends." : "Click the opposite side.";
    },
    adjusts: true,
    unfinished,
    preview,
    end: () => store.set({ tip: "This rotated box needs one side and a click on the opposite one. Esc drops it." }),
    press(at) {
      let last = at;
      const drag = (to) => {
        last = to;
        if (!drawn().length) keep([placeOf(at)]);
      };
      return { click: () => click(at), drag, drop: () => click(last) };
    },
    place: (near) => pen.add(preview([near(-60, -10), near(40, -50), near(60, 10)].map(inImage))),
  };
}

/** One click a keypoint, in the schema's order. A click is [x, y, state], or null for a point that is absent. */
export function skeletonTool(editor) {
  const { store, viewport, pen, names } = editor;
  const { drawn, placeOf, keep, unfinished } = clicksOf("skeleton", editor);
  const label = () => store.sketch?.label ?? pen.label;
  const points = () => names.about(label()).skeleton?.points ?? [];

  function preview(clicks) {
    const keypoints = points().map((name, place) => ({ name, at: clicks[place]?.slice(0, 2) ?? null, state: clicks[place] ? (clicks[place][2] ?? "visible") : "absent" }));
    const places = keypoints.map(({ at }) => at).filter(Boolean);
    if (!places.length) return null;
    const tight = boxAround(places);
    const { width, height } = viewport.image;
    const margin = Math.max(2, 0.08 * Math.max((tight[2] - tight[0]) * width, (tight[3] - tight[1]) * height));
    return { shape: "skeleton", label: label(), box: padded(tight, [margin / width, margin / height]), keypoints };
  }

  /** Keypoints that start inside the focused box of their label become that box's. */
  function end(clicks = drawn()) {
    const value = preview(clicks);
    if (!value) return store.setSketch(null);
    const { focused } = store;
    const places = value.keypoints.map(({ at }) => at).filter(Boolean);
    const isOwn = focused?.value.shape === "box" && !focused.isLocked && focused.value.label === value.label && holds(focused.value.box, boxAround([places[0]]));
    if (!isOwn) return pen.add(value);
    store.set({ sketch: null });
    store.commit(withFix(store.work, focused.key, { shape: "skeleton", keypoints: value.keypoints, box: around(focused.value.box, boxAround(places)) }));
  }

  function put(click) {
    if (!points().length) return pen.ask();
    const clicks = [...drawn(), click];
    return clicks.length < points().length ? keep(clicks, { label: label() }) : end(clicks);
  }

  return {
    get tip() {
      if (!points().length) return "Press E to choose a label that has a skeleton.";
      return `Click “${this.caption}” (${drawn().length + 1} of ${points().length}). Shift-click if it is hidden, full stop if it is absent, Enter if all the rest are.`;
    },
    get caption() {
      return points()[drawn().length];
    },
    start() {
      const able = [store.focused?.value.label, ...names.labels.keys()].filter((one) => names.about(one).skeleton);
      if (!pen.label) pen.choose(able[0]);
    },
    unfinished,
    preview,
    end,
    skip: () => put(null),
    press: (at, event) => ({ click: () => put([...placeOf(at), event.shiftKey ? "hidden" : "visible"]) }),
    place: (near) => end(points().map((_, place, all) => inImage(near(...[Math.sin, Math.cos].map((wave) => -60 * wave((2 * Math.PI * place) / all.length)))))),
  };
}
