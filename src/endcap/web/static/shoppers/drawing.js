// Draws the shapes of camera.toml and shelf.toml on a still. The server checks them and writes the TOML.

const $ = (selector) => document.querySelector(selector);
const [sheet, still] = [$("#sheet svg"), $("#sheet img")];
const files = { camera: { view: "angled" }, shelf: {} };
const KINDS = {
  lines: { file: "camera", noun: "line", series: 0, hint: "Click its two ends. The arrow shows which way is in.", fields: { name: "Name" } },
  zones: { file: "camera", noun: "zone", series: 1, hint: "Click each corner on the floor, then the first again.", fields: { name: "Name", category: "Category" } },
  walls: { file: "camera", noun: "wall", series: 3, hint: "Click the two ends of the shelf's foot.", fields: { name: "Name", zone: "Zone", height_mm: "Height, mm" } },
  bins: { file: "shelf", noun: "bin", series: 2, hint: "Click two opposite corners.", fields: { id: "Id", sku: "SKU", unit_grams: "Unit, g", count: "Count", height: "Height", zone: "Zone" } },
};
const NUMBERS = ["height_mm", "unit_grams", "count"];
let draft = null, dragged = null, asked = 0;

const shapesOf = (kind) => files[KINDS[kind].file][kind] ?? [];
const everyShape = () => Object.keys(KINDS).flatMap((kind) => shapesOf(kind).map((shape) => [kind, shape]));
const pointsOf = (shape) => shape.points ?? (shape.box ? [shape.box.slice(0, 2), shape.box.slice(2)] : []);
const screenPixel = () => still.naturalWidth / still.clientWidth;

function place(kind, shape, points) {
  if (kind !== "bins") return (shape.points = points);
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  shape.box = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

function inward({ points: [[x0, y0], [x1, y1]], inward: given }) {
  const length = Math.hypot(x1 - x0, y1 - y0) || 1, right = [(y0 - y1) / length, (x1 - x0) / length];
  return given && right[0] * given[0] + right[1] * given[1] < 0 ? right.map((part) => -part) : right;
}

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function paint() {
  if (!still.clientWidth) return;
  const unit = screenPixel();
  sheet.replaceChildren();
  for (const [kind, shape] of [...everyShape(), ...(draft ? [[draft.kind, draft]] : [])]) {
    const points = pointsOf(shape), group = add(sheet, "g", { class: `s${KINDS[kind].series}` }), [a, b] = points;
    if (!a) continue;
    add(group, "polygon", { points: (kind === "bins" && b ? [a, [b[0], a[1]], b, [a[0], b[1]]] : points).join(" ") });
    if (kind === "lines" && b) {
      const [x, y] = inward(shape).map((part) => 9 * unit * part);
      add(group, "path", { d: `M${(a[0] + b[0]) / 2} ${(a[1] + b[1]) / 2}l${3 * x} ${3 * y}m${y - x} ${-x - y}l${x - y} ${x + y}l${-x - y} ${x - y}` });
    }
    add(group, "text", { x: a[0] + 10 * unit, y: a[1] + 20 * unit, "font-size": 13 * unit }, shape.name ?? shape.id ?? "");
    for (const [x, y] of points) add(group, "circle", { cx: x, cy: y, r: 5 * unit });
  }
}

function list() {
  $("#shapes").replaceChildren();
  for (const [kind, shape] of everyShape()) {
    const { noun, series, fields } = KINDS[kind], row = add($("#shapes"), "li");
    add(row, "span", { class: `key s${series}` }, noun);
    for (const [key, title] of Object.entries(fields)) {
      const isNumber = NUMBERS.includes(key), label = add(row, "label", {}, title);
      const field = key === "height" ? add(label, "select") : add(label, "input", isNumber ? { type: "number", step: "any" } : {});
      if (key === "height") for (const height of ["", "top", "middle", "bottom"]) add(field, "option", {}, height);
      if (key === (kind === "zones" ? "name" : "zone")) field.setAttribute("list", "bays");
      field.value = shape[key] ?? "";
      field.oninput = () => {
        shape[key] = field.value.trim() === "" ? undefined : isNumber ? Number(field.value) : field.value.trim();
        changed();
      };
    }
    if (kind === "lines") add(row, "button", {}, "Flip").onclick = () => {
      shape.inward = inward(shape).map((part) => Math.round(-100 * part) / 100);
      changed();
    };
    add(row, "button", { class: "quiet" }, "Remove").onclick = () => {
      shapesOf(kind).splice(shapesOf(kind).indexOf(shape), 1);
      changed(list);
    };
  }
}

async function ask(what, body) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return fetch(`${location.pathname}/${what}`, request).then((answer) => answer.json()).catch(() => ({ detail: "The server is not answering." }));
}

function warn(faults) {
  $("#faults").hidden = !faults.length;
  $("#faults div").textContent = faults.join("; ");
}

async function changed(also) {
  also?.();
  paint();
  $("#results").hidden = !everyShape().length;
  const turn = ++asked, answer = await ask("toml", { size: [still.naturalWidth || 99999, still.naturalHeight || 99999], ...files });
  if (turn !== asked) return;
  warn(answer.detail ? [answer.detail] : answer.doubts);
  for (const name of Object.keys(files)) {
    $(`#${name}`).hidden = !answer[name];
    $(`#${name} pre`).textContent = answer[name] ?? "";
    $(`#${name} a`).href = `data:application/toml;charset=utf-8,${encodeURIComponent(answer[name])}`;
  }
}

function choose(kind) {
  draft = kind && { kind, points: [] };
  for (const tool of document.querySelectorAll("[data-kind]")) tool.ariaPressed = tool.dataset.kind === kind;
  $("#hint").textContent = kind ? KINDS[kind].hint : "Choose a shape to add, or drag a point.";
  paint();
}

function finish({ kind, points }) {
  const { file, noun, fields } = KINDS[kind], [key] = Object.keys(fields), shapes = (files[file][kind] ??= []);
  let number = 1;
  while (shapes.some((shape) => shape[key] === `${noun} ${number}`)) number++;
  shapes.push({ [key]: `${noun} ${number}` });
  place(kind, shapes.at(-1), points);
  choose(kind === "bins" ? kind : null);
  changed(list);
}

function pointAt({ clientX, clientY }) {
  const { left, top } = still.getBoundingClientRect(), size = [still.naturalWidth, still.naturalHeight];
  return [clientX - left, clientY - top].map((part, axis) => Math.min(size[axis], Math.max(0, Math.round(part * screenPixel()))));
}

sheet.onpointerdown = (event) => {
  const point = pointAt(event), isNear = ([x, y]) => Math.hypot(x - point[0], y - point[1]) < 14 * screenPixel();
  if (draft) {
    const closes = draft.kind === "zones" && draft.points.length > 2 && isNear(draft.points[0]);
    if (!closes) draft.points.push(point);
    return closes || (draft.kind !== "zones" && draft.points.length === 2) ? finish(draft) : paint();
  }
  const [kind, shape] = everyShape().findLast(([, one]) => pointsOf(one).some(isNear)) ?? [];
  dragged = shape && { kind, shape, points: pointsOf(shape), at: pointsOf(shape).findIndex(isNear) };
  sheet.setPointerCapture(event.pointerId);
};
sheet.onpointermove = (event) => {
  if (!dragged) return;
  place(dragged.kind, dragged.shape, dragged.points.with(dragged.at, pointAt(event)));
  paint();
};
sheet.onlostpointercapture = () => {
  if (dragged) changed();
  dragged = null;
};

$("#tools").onclick = ({ target: { dataset: { kind } } }) => kind && choose(kind === draft?.kind ? null : kind);
$("[name=view]").onchange = ({ target }) => changed(() => (files.camera.view = target.value));
$("#still").onchange = ({ target }) => target.files[0] && (still.src = URL.createObjectURL(target.files[0]));
$("#files").onchange = async ({ target }) => {
  for (const file of target.files) {
    const answer = await ask("shapes", { text: await file.text() });
    if (answer.detail) return warn([`${file.name}: ${answer.detail}`]);
    Object.assign(files, answer);
  }
  $("[name=view]").value = files.camera.view ?? "angled";
  changed(list);
};
still.onerror = () => warn(["The browser cannot show that file; choose a JPEG or a PNG."]);
still.onload = () => {
  [$("#start").hidden, $("#editor").hidden] = [true, false];
  sheet.setAttribute("viewBox", `0 0 ${still.naturalWidth} ${still.naturalHeight}`);
  still.style.width = `${(72 * still.naturalWidth) / still.naturalHeight}vh`;
  choose(null);
  changed();
};
addEventListener("resize", paint);
addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
