// Picks marks, moves them, and drags their corners, vertices and keypoints.

import { area, bounds, edges, encloses, handles, isPath, withHandleAt } from "../shapes.js";
import { boxAround, distanceToEdge, inImage, midpoint, touches } from "../shapes/plane.js";
import { isMissing, withDetails, withFix } from "../work.js";

const REACH = 8; // screen pixels
const BOX_CURSORS = ["nwse", "nesw", "nwse", "nesw", "ns", "ew", "ns", "ew"].map((way) => `${way}-resize`);

export function selectTool({ store, viewport, edits }) {
  const away = (point, at) => (point ? Math.hypot(...viewport.toScreen(point).map((value, axis) => value - at[axis])) : Infinity);

  /** The index of the nearest point in reach. Of equals the last wins, so a keypoint on a box's corner can be dragged. */
  function nearest(points, at, reach = REACH) {
    const distances = points.map((point) => away(point, at));
    const least = Math.min(...distances);
    return least <= reach ? distances.lastIndexOf(least) : null;
  }

  const edgeAt = (value, at) =>
    edges(value).findIndex((edge) => distanceToEdge(at, edge.map((point) => viewport.toScreen(point))) <= REACH / 1.5);

  /** The part of the focused mark that lies under the pointer: {mark, handle} or {mark, insertAfter}, or null. */
  function gripAt(at) {
    const { focused: mark, hidden, justDrawn } = store;
    if (hidden || !mark || mark.isLocked || !bounds(mark.value) || mark.value.shape === "point") return null;
    if (mark.key === justDrawn && store.tool !== "select") return null;
    const { value } = mark;
    // Inside a box that is small on screen the handles reach less far, or it could never be moved.
    const sides = value.shape === "box" ? viewport.size.map((side, axis) => side * (value.box[axis + 2] - value.box[axis])) : [];
    const reach = encloses(value, viewport.toImage(at)) ? Math.min(REACH, ...sides.map((side) => side / 4)) : REACH;
    const handle = nearest(handles(value, viewport.image), at, reach);
    if (handle !== null) return { mark, handle };
    if (!isPath(value)) return reach === REACH && edgeAt(value, at) >= 0 ? { mark, handle: 4 + edgeAt(value, at) } : null;
    const insertAfter = nearest(edges(value).map((edge) => midpoint(...edge)), at);
    return insertAfter === null ? null : { mark, insertAfter };
  }

  /** The marks under the pointer, smallest first, or a mark inside another could not be picked. */
  function marksAt(at) {
    const near = [-REACH, REACH].flatMap((way) => viewport.toImage([at[0] + way, at[1] + way]));
    const isHit = (value) => bounds(value) && touches(bounds(value), near) && (encloses(value, viewport.toImage(at)) || edgeAt(value, at) >= 0);
    return store.hidden ? [] : store.visible.filter((mark) => !mark.isLocked && isHit(mark.value)).sort((a, b) => area(a.value) - area(b.value));
  }

  /** The mark that a press picks: a chosen one, unless a much smaller one is there too. */
  function markAt(at) {
    const hits = marksAt(at);
    return hits.find((mark) => store.chosen.includes(mark) && area(mark.value) <= 2 * area(hits[0].value)) ?? hits[0];
  }

  const isOnAnchor = (at) => !store.hidden && store.anchor && away(store.anchor, at) <= REACH;
  const drop = () => store.isDragging && store.commit(store.work);

  function dragAnchor() {
    const { location } = store.detailsOf(store.focused);
    const moved = (to) => ({ location: { ...location, anchor_point: inImage(viewport.toImage(to)).map((side) => Number(side.toFixed(4))) } });
    return { drag: (to) => store.preview(withDetails(store.work, store.focus, moved(to))), drop, click() {} };
  }

  function dragGrip({ mark, handle, insertAfter }, at, event) {
    let { value } = mark;
    if (insertAfter !== undefined) {
      handle = insertAfter + 1;
      value = { ...value, points: value.points.toSpliced(handle, 0, midpoint(...edges(value)[insertAfter])) };
    }
    store.set({ handle });
    const { image } = viewport;
    const [from, start] = [handles(value, image)[handle], viewport.toImage(at)];
    return {
      drag(to) {
        const point = viewport.toImage(to).map((number, axis) => from[axis] + number - start[axis]);
        store.preview(withFix(store.work, mark.key, withHandleAt(value, handle, point, image)));
      },
      drop,
      click() {
        if (insertAfter !== undefined) store.fix({ points: value.points });
        else if (event.altKey && isPath(value)) edits.remove();
      },
    };
  }

  function dragMarks(mark, at) {
    if (!store.selected.includes(mark)) store.choose([mark]);
    const marks = store.chosen.filter(({ value, isLocked }) => bounds(value) && !isLocked);
    const start = viewport.toImage(at);
    return {
      drag: (to) => store.preview(edits.moved(marks, viewport.toImage(to).map((number, axis) => number - start[axis]))),
      drop,
      click: () => store.choose([mark]),
    };
  }

  /** With Shift, a click adds a mark to the selection and a drag adds all within a band. */
  function gather(at) {
    const [mark, start] = [markAt(at), viewport.toImage(at)];
    return {
      drag: (to) => store.set({ sketch: { shape: "box", box: boxAround([start, viewport.toImage(to)]), isBand: true } }),
      drop() {
        if (store.sketch) edits.selectWithin(store.sketch.box);
        store.set({ sketch: null });
      },
      click: () => mark && edits.toggle(mark),
    };
  }

  /** With Alt, each click takes the next of the marks under the pointer. */
  function dig(at) {
    const hits = marksAt(at);
    const mark = hits[(hits.indexOf(store.focused) + 1) % hits.length];
    return mark ? dragMarks(mark, at) : null;
  }

  /** Whether the pointer is on one of a judge's outlines. Pressing it starts a correction. */
  function isOnAdvice(at) {
    const isHit = (value) => !isMissing(value) && bounds(value) && (encloses(value, viewport.toImage(at)) || edgeAt(value, at) >= 0);
    return !store.hidden && store.tab === "image" && !store.work.isAdopted && store.advice?.evidence.some(isHit);
  }

  function gripCursor(at) {
    const grip = gripAt(at);
    return grip && (grip.handle === undefined ? "copy" : (grip.mark.value.box && BOX_CURSORS[grip.handle]) || "pointer");
  }

  return {
    gripAt,
    gripCursor,
    markAt,

    cursor(at) {
      if (isOnAnchor(at) || isOnAdvice(at)) return "pointer";
      return gripCursor(at) ?? (markAt(at) ? "move" : ["box", "point"].includes(store.work.witnessShape) ? "crosshair" : "grab");
    },

    press(at, event) {
      if (event.shiftKey) return gather(at);
      if (isOnAnchor(at)) return dragAnchor();
      if (isOnAdvice(at)) edits.adopt(store.advice);
      const [grip, mark] = [gripAt(at), markAt(at)];
      if (grip) return dragGrip(grip, at, event);
      if (event.altKey) return dig(at);
      return mark ? dragMarks(mark, at) : null;
    },
  };
}
