// Small comforts. Every page works without them.

const asPage = { accept: "text/html" };

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-menu]")) document.getElementById("menu").classList.toggle("open");
  if (event.target.closest("[data-print]")) print();
  if (event.target.closest("[data-back]") && history.length > 1) {
    event.preventDefault();
    history.back();
  }
});

document.addEventListener("change", (event) => {
  if (event.target.form?.matches("[data-auto]")) event.target.form.requestSubmit();
});

// Puts an answer's copy of an element in its place, and says whether the answer had one.
async function swap(id, answer) {
  const fresh = answer.ok && new DOMParser().parseFromString(await answer.text(), "text/html").getElementById(id);
  const shown = document.getElementById(id);
  if (fresh && !fresh.isEqualNode(shown)) {
    shown.replaceWith(fresh);
    document.dispatchEvent(new Event("swapped"));
  }
  return Boolean(fresh);
}

// An element with an id and data-refresh="seconds" is fetched again for as long as it keeps that attribute.
async function refresh(id) {
  const seconds = document.getElementById(id)?.dataset.refresh;
  if (!seconds) return;
  await new Promise((done) => setTimeout(done, 1000 * seconds));
  if (!document.hidden) await fetch(location.href, { headers: asPage }).then((answer) => swap(id, answer), () => {});
  refresh(id);
}
for (const element of document.querySelectorAll("[data-refresh]")) refresh(element.id);

// A form with data-within="id" changes that element alone, so that the list stays where the thumb is.
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if (!form.dataset.within) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, submitter));
  submitter.disabled = true;
  try {
    if (!(await swap(form.dataset.within, await fetch(form.action, { method: "POST", body, headers: asPage })))) location.reload();
  } catch {
    alert("No connection, so that was not saved. Try again.");
  }
  submitter.disabled = false;
});

document.addEventListener("input", async ({ target }) => {
  if (!target.matches("[data-products]")) return;
  const typed = target.value;
  const found = await (await fetch(`/api/catalog?limit=20&q=${encodeURIComponent(typed)}`)).json();
  if (target.value === typed) target.list.replaceChildren(...found.map(({ sku, product }) => new Option(product, sku)));
});

for (const select of document.querySelectorAll("[data-own-zone]")) {
  select.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  select.value ||= "UTC";
}

// A photo that is no longer kept leaves its grey place.
document.addEventListener("error", ({ target }) => target.matches?.(".evidence img, .shot img") && target.remove(), true);
