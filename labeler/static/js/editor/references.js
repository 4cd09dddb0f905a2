// In a STRAP inventory, objects refer to one another by id.

import { withDetails } from "./work.js";

/** Gives an object another id, and every reference to it too. If two objects shared the old one, the other keeps them. */
export function withId(work, key, id, detailsOf) {
  const objects = work.marks.filter(detailsOf);
  const old = detailsOf(objects.find((mark) => mark.key === key)).id;
  let result = withDetails(work, key, { id });
  if (old === id || objects.some((mark) => mark.key !== key && detailsOf(mark).id === old)) return result;
  const follow = (reference) => (reference === old ? id : reference);

  for (const mark of objects) {
    const { occluded_by_id: occluder, associated_items: items } = detailsOf(mark);
    const changes = {
      ...(occluder === old && { occluded_by_id: id }),
      ...(items.some((item) => item.object_id === old) && { associated_items: items.map((item) => ({ ...item, object_id: follow(item.object_id) })) }),
    };
    if (!Object.keys(changes).length) continue;
    // Keeping a reference right does not take back a rejection.
    const fixed = withDetails(result, mark.key, changes);
    result = mark.verdict?.decision === "reject" ? { ...fixed, marks: fixed.marks.map((one) => (one.key === mark.key ? { ...one, verdict: mark.verdict } : one)) } : fixed;
  }
  const interactions = work.scene.interactions.map(({ object_ids: ids, direction, ...rest }) => ({
    ...rest,
    object_ids: ids.map(follow),
    direction: { ...direction, from_object_id: follow(direction.from_object_id), to_object_id: follow(direction.to_object_id) },
  }));
  return { ...result, scene: { ...work.scene, interactions }, sceneChanged: true };
}
