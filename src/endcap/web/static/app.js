// Small comforts. Every page works without them.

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

// An element with an id and data-refresh="seconds" is fetched again for as long as it keeps that attribute.
async function refresh(id) {
  const seconds = document.getElementById(id)?.dataset.refresh;
  if (!seconds) return;
  await new Promise((done) => setTimeout(done, 1000 * seconds));
  try {
    const answer = document.hidden ? null : await fetch(location.href, { headers: { accept: "text/html" } });
    const fresh = answer?.ok && new DOMParser().parseFromString(await answer.text(), "text/html").getElementById(id);
    const shown = document.getElementById(id);
    if (fresh && !fresh.isEqualNode(shown)) shown.replaceWith(fresh);
  } finally {
    refresh(id);
  }
}
for (const element of document.querySelectorAll("[data-refresh]")) refresh(element.id);
