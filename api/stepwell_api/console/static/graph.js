// A graph that is larger than its frame opens on the current task, or else on the start.

for (const frame of document.querySelectorAll(".graph")) {
  const node = frame.querySelector(".current") ?? frame.querySelector(".kind-start");
  const [inner, outer] = [node, frame].map((element) => element.getBoundingClientRect());
  frame.scrollBy(
    inner.x + inner.width / 2 - (outer.x + outer.width / 2),
    inner.y + inner.height / 2 - (outer.y + outer.height / 2),
  );
}
