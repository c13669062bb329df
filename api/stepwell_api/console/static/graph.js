// A graph that is larger than its frame keeps the current task in view, or else opens on the start.

let centred;

function centre() {
  const frame = document.querySelector(".graph");
  const node = frame.querySelector(".current") ?? frame.querySelector(".kind-start");
  if (node === centred) return;
  centred = node;
  const [inner, outer] = [node, frame].map((element) => element.getBoundingClientRect());
  frame.scrollBy(
    inner.x + inner.width / 2 - (outer.x + outer.width / 2),
    inner.y + inner.height / 2 - (outer.y + outer.height / 2),
  );
}

centre();
document.addEventListener("refreshed", centre);
