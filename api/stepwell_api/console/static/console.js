// Every page works without this. It keeps pages fresh, and shows times by the reader's clock.

import { showTimes } from "./times.js";

const REFRESH_MS = 1500;

// Commands

// Behind a proxy the server can only guess its address, and `data-origin` holds that guess.
function showOrigin(root) {
  for (const command of root.querySelectorAll("[data-origin]")) {
    command.textContent = command.textContent.replace(command.dataset.origin, () => location.origin);
  }
}

// An element with `data-live` and an id follows the server, until a fresh copy lacks `data-live`.

// Changing only what differs keeps the focus, the selection, scrolling and open sections.
function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) {
    old.replaceWith(fresh);
  } else if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (!old.isEqualNode(fresh)) {
    patchAttributes(old, fresh);
    patchChildren(old, fresh);
  }
}

function patchAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

function patchChildren(old, fresh) {
  const byId = new Map([...old.children].filter((child) => child.id).map((child) => [child.id, child]));
  let place = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = child.id ? byId.get(child.id) : place && !place.id ? place : null;
    byId.delete(child.id);
    if (!match) {
      old.insertBefore(child, place);
      continue;
    }
    // Moving an element would lose its focus and scrolling, so what stands before it goes instead.
    if (match.parentNode === old) place = removeUpTo(match, place).nextSibling;
    else old.insertBefore(match, place);
    patch(match, child);
  }
  removeUpTo(null, place);
}

function removeUpTo(end, node) {
  while (node !== end) {
    const gone = node;
    node = node.nextSibling;
    gone.remove();
  }
  return end;
}

async function refresh() {
  // A list names its rows, so that it gets the same ones again and none moves under the pointer.
  const headers = { "Stepwell-Shown": document.querySelector("[data-shown]")?.dataset.shown ?? "" };
  const response = await fetch(location.href, { headers, signal: AbortSignal.timeout(15000) });
  if (response.status >= 500) throw new Error(response.statusText);
  // Signed out, or the thing is gone: the page itself will say so.
  if (response.redirected || !response.ok) return location.assign(location.pathname + location.search);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  showTimes(page);
  showOrigin(page);
  const focused = document.activeElement;
  for (const old of document.querySelectorAll("[data-live], #troubles")) {
    const fresh = page.getElementById(old.id);
    if (fresh) patch(old, fresh);
  }
  // Rows that change places do have to be moved.
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  document.dispatchEvent(new Event("refreshed"));
}

async function keepFresh() {
  let took = 0;
  while (document.querySelector("[data-live]")) {
    // A page that is slow to make is asked for less often.
    await new Promise((resume) => setTimeout(resume, Math.max(REFRESH_MS, Math.min(took * 10, 15000))));
    if (document.hidden) continue;
    const began = performance.now();
    const failed = await refresh().then(() => false, () => true);
    document.getElementById("stale").hidden = !failed;
    took = failed ? 0 : performance.now() - began;
  }
}

// Forms

document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm;
  if (form.hasBeenSent || (question && !confirm(question))) return event.preventDefault();
  if (form.getAttribute("method") === "post") {
    form.hasBeenSent = true;
    setTimeout(() => (form.hasBeenSent = false), 3000);
  }
});

// Back may bring a page out of the browser's memory, with that timer still to run.
addEventListener("pageshow", () => {
  for (const form of document.forms) form.hasBeenSent = false;
});

// A filter that is left empty stays out of the address.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.getAttribute("method") === "post") return;
  for (const name of new Set(formData.keys())) {
    if (formData.getAll(name).every((value) => value === "")) formData.delete(name);
  }
}, true);

document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (history.length > 1) {
    event.preventDefault();
    history.back();
  }
});

showTimes(document);
showOrigin(document);
setInterval(() => showTimes(document), 30000);
keepFresh();
