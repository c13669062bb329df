// Bulk commands work without this. It counts the selected rows, and sends each batch by itself.

// Smaller than the server's own, so that the progress moves and Stop is quick.
const BATCH = 20;

const byId = (id) => document.getElementById(id);

// The list

const ticks = () => [...document.querySelectorAll('[form="selection"][name="instance"]')];

function showSelection() {
  const form = byId("selection");
  if (!form) return;
  const isAll = form.elements.all.checked;
  // A row that arrives later belongs to all that match.
  if (isAll) for (const tick of ticks()) tick.checked = true;
  const number = ticks().filter((tick) => tick.checked).length;
  byId("selected").textContent = isAll || !number ? "" : `${number} selected`;
  byId("tick-page").checked = number > 0 && number === ticks().length;
  byId("tick-page").indeterminate = number > 0 && number < ticks().length;
  for (const button of form.elements.command) button.disabled = !isAll && !number;
}

document.addEventListener("change", ({ target }) => {
  const all = byId("selection")?.elements.all;
  if (!all || !(target.id === "tick-page" || target.form === all.form)) return;
  if (target.name !== "instance") for (const tick of ticks()) tick.checked = target.checked;
  if (!target.checked) all.checked = false;
  showSelection();
});
document.addEventListener("refreshed", showSelection);
addEventListener("pageshow", showSelection);
document.body.classList.add("selects");
showSelection();

// The confirmation

document.addEventListener("formdata", ({ formData }) => {
  if (formData.has("job")) formData.set("batch", BATCH);
});

// The buttons are for the version in the heading, so they wait until another one is checked.
document.querySelector("[data-target]")?.addEventListener("input", () => {
  for (const button of document.querySelectorAll(".way button")) button.disabled = true;
});

// The batches

let isStopped = false;

async function sendBatch(form) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.action, { method: "POST", body, signal: AbortSignal.timeout(60000) });
  // Signed out, or no longer allowed: the server's own page says so.
  if (response.status >= 400 && response.status < 500) form.submit();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = (id) => page.getElementById(id);
  if (!fresh("tally")) throw new Error(response.statusText);
  byId("tally").textContent = fresh("tally").textContent;
  byId("progress").value = fresh("progress").value;
  byId("account").replaceWith(fresh("account"));
  if (!fresh("next-batch")) return form.remove();
  form.elements.job.value = fresh("next-batch").elements.job.value;
  for (const id of ["left", "interrupted"]) byId(id).replaceWith(fresh(id));
  isStopped ||= !response.ok;
}

async function sendBatches(form) {
  const [stop, goOn] = [byId("stop"), byId("continue")];
  const swap = (old, next) => {
    const hadFocus = document.activeElement === old;
    [old.hidden, next.hidden] = [true, false];
    if (hadFocus) next.focus();
  };
  isStopped = false;
  swap(goOn, stop);
  try {
    while (form.isConnected && !isStopped) await sendBatch(form);
  } catch {
    byId("interrupted").hidden = false;
  }
  swap(stop, goOn);
}

const nextBatch = byId("next-batch");
if (nextBatch) {
  byId("stop").addEventListener("click", () => (isStopped = true));
  addEventListener("pagehide", () => (isStopped = true));
  byId("continue").addEventListener("click", (event) => {
    event.preventDefault();
    sendBatches(nextBatch);
  });
  // After a reload or Back it waits to be told, since the person may have stopped it.
  const isFirstVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (isFirstVisit && "goesOn" in nextBatch.dataset) sendBatches(nextBatch);
}
