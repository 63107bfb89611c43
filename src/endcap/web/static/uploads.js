// Uploads that show their progress and outlast a poor signal. The server takes the same photos twice as once.

const BATCH = 20;

function post(address, body, onProgress) {
  return new Promise((done) => {
    const request = new XMLHttpRequest();
    request.open("POST", address);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () => done(request);
    request.send(body);
  });
}

function tell(form, text, tone) {
  Object.assign(form.querySelector("[data-fault]"), { textContent: text, hidden: !text, className: `notice ${tone}` });
}

// The answer's content, or nothing if the server refused.
async function deliver(form, address, body, onProgress) {
  for (;;) {
    const { status, response } = await post(address, body, onProgress);
    if (status >= 200 && status < 300) return response;
    if (![0, 502, 503, 504].includes(status)) return tell(form, response?.detail ?? `The server answered ${status}.`, "bad");
    tell(form, "No connection. Keep this page open, and it will go on trying.", "warn");
    await new Promise((done) => setTimeout(done, 3000));
  }
}

function setUpPhotos(form) {
  const [chosen, send, progress] = ["[data-chosen]", "[data-send]", "progress"].map((part) => form.querySelector(part));
  const files = new Set();
  const count = () => {
    send.hidden = !files.size;
    send.textContent = `Audit ${files.size} ${files.size === 1 ? "photo" : "photos"}`;
  };
  count();
  form.querySelector("[data-camera]").hidden = !matchMedia("(pointer: coarse)").matches;
  form.onclick = ({ target }) => {
    if (target.dataset.bay) form.elements.bay.value = target.dataset.bay;
  };
  form.onchange = ({ target }) => {
    if (!target.files) return;
    for (const file of target.files) {
      const button = Object.assign(document.createElement("button"), { type: "button", title: `Leave out ${file.name}` });
      button.append(Object.assign(new Image(), { src: URL.createObjectURL(file), alt: file.name }));
      button.onclick = () => (files.delete(file), button.remove(), count());
      chosen.append(button);
      files.add(file);
    }
    target.value = "";
    count();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const body = new FormData(form);
    body.delete("photos");
    for (const file of files) body.append("photos", file);
    [send.disabled, progress.hidden] = [true, false];
    const path = form.getAttribute("action");
    const audit = await deliver(form, `/api${path}`, body, (share) => (progress.value = share));
    [send.disabled, progress.hidden] = [false, true];
    if (audit) location.href = `${path}/${audit.id}${audit.is_new ? "" : "?again"}`;
  };
}

function setUpCatalog(form) {
  const progress = form.querySelector("progress");
  form.onchange = async ({ target }) => {
    const files = [...target.files];
    const total = { products: 0, pack_shots: 0, problems: [] };
    target.value = "";
    progress.hidden = false;
    for (let start = 0; start < files.length; start += BATCH) {
      const body = new FormData();
      for (const file of files.slice(start, start + BATCH)) {
        body.append("files", file, file.webkitRelativePath.split("/").slice(1).join("/") || file.name);
      }
      const change = await deliver(form, "/api/catalog", body, (share) => (progress.value = (start + share * BATCH) / files.length));
      if (!change) return (progress.hidden = true);
      total.products += change.products;
      total.pack_shots += change.pack_shots;
      total.problems.push(...change.problems.map(({ file, reason }) => `${file}: ${reason}`));
    }
    progress.hidden = true;
    const summary = `Products read: ${total.products}. New pack shots: ${total.pack_shots}.`;
    tell(form, [summary, ...total.problems].join("\n"), total.problems.length ? "warn" : "good");
    swap("catalog", await fetch(location.href, { headers: asPage }));
  };
}

function setUp() {
  for (const form of document.querySelectorAll("[data-photos]")) if (!form.onsubmit) setUpPhotos(form);
  for (const form of document.querySelectorAll("[data-catalog]")) setUpCatalog(form);
}
setUp();
document.addEventListener("swapped", setUp);
