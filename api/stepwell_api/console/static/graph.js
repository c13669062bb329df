// A graph that is larger than its frame keeps the current task in view, or else opens on the start.
// One that is wider says so.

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

function markCut() {
  const frame = document.querySelector(".graph");
  document.querySelector(".graph-more").classList.toggle("cut", frame.scrollWidth > frame.clientWidth);
}

centre();
markCut();
document.addEventListener("refreshed", centre);
for (const event of ["refreshed", "change"]) document.addEventListener(event, markCut);
addEventListener("resize", markCut);
