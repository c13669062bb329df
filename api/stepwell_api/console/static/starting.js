// Back may bring the page out of the browser's memory. Sending it then is meant as another start.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) document.querySelector("[name=nonce]").value = crypto.getRandomValues(new Uint32Array(4)).join("-");
});
