// Picks a mark, moves it, and drags its corners and vertices.

import { area, bounds, distanceToEdge, edges, encloses, handles, inImage, midpoint, movedBy, withHandleAt } from "../shapes.js";
import { isMissing, withDetails, withFix } from "../work.js";

const REACH = 8; // screen pixels
const BOX_CURSORS = ["nwse", "nesw", "nwse", "nesw", "ns", "ew", "ns", "ew"].map((way) => `${way}-resize`);

export function selectTool({ store, viewport, edits }) {
  const away = (point, at) => Math.hypot(...viewport.toScreen(point).map((value, axis) => value - at[axis]));

  function nearest(points, at, reach = REACH) {
    const distances = points.map((point) => away(point, at));
    const least = Math.min(...distances);
    return least <= reach ? distances.indexOf(least) : null;
  }

  const edgeAt = (value, at) =>
    edges(value).findIndex((edge) => distanceToEdge(at, edge.map((point) => viewport.toScreen(point))) <= REACH / 1.5);

  /** What lies under the pointer: {mark, handle?, insertAfter?}, or null. */
  function target(at) {
    const { focused, hidden } = store;
    if (hidden) return null;
    const point = viewport.toImage(at);
    if (focused && bounds(focused.value) && focused.value.shape !== "point") {
      const { value } = focused;
      // Inside a box that is small on screen the handles reach less far, or it could never be moved.
      const sides = value.box ? viewport.size.map((side, axis) => side * (value.box[axis + 2] - value.box[axis])) : [];
      const reach = encloses(value, point) ? Math.min(REACH, ...sides.map((side) => side / 4)) : REACH;
      const handle = nearest(handles(value), at, reach);
      if (handle !== null) return { mark: focused, handle };
      if (value.box && reach === REACH && edgeAt(value, at) >= 0) return { mark: focused, handle: 4 + edgeAt(value, at) };
      const insertAfter = value.box ? null : nearest(edges(value).map((edge) => midpoint(...edge)), at);
      if (insertAfter !== null) return { mark: focused, insertAfter };
    }
    // The smallest wins, or a mark inside another could not be picked. The focused one has a head start.
    const weight = (mark) => area(mark.value) / (mark === focused ? 2 : 1);
    const hits = store.visible.filter(({ value }) => encloses(value, point) || edgeAt(value, at) >= 0);
    return hits.length ? { mark: hits.reduce((best, mark) => (weight(mark) < weight(best) ? mark : best)) } : null;
  }

  const isOnAnchor = (at) => !store.hidden && store.anchor && away(store.anchor, at) <= REACH;

  function dragAnchor() {
    const { location } = store.detailsOf(store.focused);
    const moved = (to) => ({ location: { ...location, anchor_point: inImage(viewport.toImage(to)).map((side) => Number(side.toFixed(4))) } });
    return { drag: (to) => store.preview(withDetails(store.work, store.focus, moved(to))), drop, click() {} };
  }

  const drop = () => store.isDragging && store.commit(store.work);

  /** Pressing one of a judge's outlines is how most people would start to correct it. */
  function isOnAdvice(at) {
    const isHit = (value) => !isMissing(value) && bounds(value) && (encloses(value, viewport.toImage(at)) || edgeAt(value, at) >= 0);
    return !store.hidden && store.tab === "image" && !store.work.isAdopted && store.advice?.evidence.some(isHit);
  }

  return {
    cursor(at) {
      if (isOnAnchor(at) || isOnAdvice(at)) return "pointer";
      const found = target(at);
      if (!found) return ["box", "point"].includes(store.work.witnessShape) ? "crosshair" : "grab";
      if (found.insertAfter !== undefined) return "copy";
      return found.handle === undefined ? "move" : found.mark.value.box ? BOX_CURSORS[found.handle] : "pointer";
    },

    press(at, event) {
      if (isOnAnchor(at)) return dragAnchor();
      if (isOnAdvice(at)) edits.adopt(store.advice);
      const found = target(at);
      if (!found) return null;
      let { value } = found.mark;
      let handle = found.handle ?? null;
      if (found.insertAfter !== undefined) {
        handle = found.insertAfter + 1;
        value = { ...value, points: value.points.toSpliced(handle, 0, midpoint(...edges(value)[found.insertAfter])) };
      }
      store.set({ focus: found.mark.key, handle });
      const start = viewport.toImage(at);
      return {
        drag(to) {
          const shift = viewport.toImage(to).map((number, axis) => number - start[axis]);
          const moved = handle === null ? movedBy(value, shift) : withHandleAt(value, handle, handles(value)[handle].map((n, axis) => n + shift[axis]));
          store.preview(withFix(store.work, found.mark.key, moved));
        },
        drop,
        click() {
          if (found.insertAfter !== undefined) store.fix({ points: value.points });
          else if (event.altKey && handle !== null && !value.box) edits.remove();
        },
      };
    },
  };
}
