// Forms work without this. It changes rows with no new page, and gives signed numbers a keypad.

// Rows

let changedForm = null;

// Given the name of a button for rows, the server only draws the page again.
async function drawn(form, fields, button) {
  const body = new URLSearchParams([...fields, button]);
  // Meanwhile a removed row could still be sent, and a changed choice would be put back.
  form.inert = true;
  try {
    const response = await fetch(form.action, { method: "POST", body, signal: AbortSignal.timeout(15000) });
    if (!response.ok) throw new Error(response.statusText);
    return new DOMParser().parseFromString(await response.text(), "text/html");
  } finally {
    form.inert = false;
  }
}

// The inputs that were there stay, so no secret is lost.
async function changeRows(button) {
  const { form } = button;
  const list = button.closest(".list");
  const page = await drawn(form, new FormData(form), [button.name, button.value]);
  const fresh = page.getElementById(list.id);
  const focused = fresh.querySelector("[autofocus]");
  for (const input of fresh.querySelectorAll("input[id], select[id], textarea[id]")) {
    const old = document.getElementById(input.id);
    if (!old) continue;
    input.replaceWith(old);
    keepNotes(page, old.id);
  }
  list.replaceWith(fresh);
  changedForm = form;
  offerKeypads(fresh);
  focused?.focus();
}

function keepNotes(page, name) {
  page.getElementById(`${name}-notes`).replaceWith(document.getElementById(`${name}-notes`));
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[name=add_row], [name=remove_row]");
  if (!button) return;
  event.preventDefault();
  if (button.form.inert) return;
  // Whatever went wrong, such as a sign-in that has ended, the whole page will say.
  changeRows(button).catch(() => button.form.requestSubmit(button));
});

// Back may load the page anew. With fewer rows than were sent, it would start a different instance.

const formsOf = (page) => [...page.querySelectorAll("main form")];

document.addEventListener("submit", ({ target: form }) => {
  if (form !== changedForm) return;
  const typed = new FormData(form);
  for (const name of typed.getAll("password_field")) typed.delete(name);
  history.replaceState({ position: formsOf(document).indexOf(form), typed: [...typed] }, "");
});

async function bringRowsBack({ position, typed }) {
  const form = formsOf(document)[position];
  const page = await drawn(form, typed, ["remove_row", ""]);
  changedForm = formsOf(page)[position];
  form.replaceWith(changedForm);
  offerKeypads(changedForm);
}

if (history.state?.typed && performance.getEntriesByType("navigation")[0].type === "back_forward") {
  // The form may be gone, as that of a task is once it is answered.
  bringRowsBack(history.state).catch(() => {});
} else {
  history.replaceState(null, "");
}

// Numbers

function offerKeypads(root) {
  for (const input of root.querySelectorAll("[data-keypad]")) {
    input.inputMode = input.dataset.keypad;
    input.parentElement.querySelector(".sign")?.removeAttribute("hidden");
  }
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".sign")) return;
  const input = document.getElementById(target.getAttribute("aria-controls"));
  const [, sign, digits] = input.value.trim().match(/^([-+−]?)(.*)/s);
  input.value = sign && sign !== "+" ? digits : `-${digits}`;
  input.focus();
});

offerKeypads(document);
