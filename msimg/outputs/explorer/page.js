// Draws the tree of segments that page.py has computed. See `Levels` in levels.py.

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);

// Pixels as 32-bit numbers, whose bytes are red, green, blue and alpha from the lowest.
const YELLOW = 0xff00ebff, WHITE = 0xffffffff, BLACK = 0xff000000;
const MOST_ROWS = 20; // of measurements

async function unpacked(text, Type) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

const [labels, parents, colours] = await Promise.all(
  [data.labels, data.parents, data.colours].map((text) => unpacked(text, Uint32Array)),
);
const columns = new Map();
for (const [name, text] of Object.entries(data.columns).slice(0, MOST_ROWS)) {
  columns.set(name, await unpacked(text, Float64Array));
}

const photo = new Image();
photo.src = data.picture;
await photo.decode();
const { naturalWidth: width, naturalHeight: height } = photo;
const canvas = Object.assign(element("canvas"), { width, height });
const context = canvas.getContext("2d", { willReadFrequently: true });
context.drawImage(photo, 0, 0);
const frame = context.getImageData(0, 0, width, height);
const pixels = new Uint32Array(frame.data.buffer);
const picture = pixels.slice();

// Each pair of neighbouring pixels that the finest level parts.
const faces = [];
labels.forEach((label, here) => {
  const right = (here + 1) % width ? here + 1 : here;
  const below = here + width < labels.length ? here + width : here;
  for (const next of [right, below]) {
    const drawn = data.background || (label && labels[next]);
    if (labels[next] !== label && drawn) faces.push(here, next);
  }
});

const owners = new Uint32Array(parents.length); // each node's segment at the level shown
const numbers = new Uint32Array(parents.length); // and that segment's label
const points = [];
let hovered = 0;

const level = () => data.levels[element("level").valueAsNumber];
const view = () => document.querySelector("[name=view]:checked").value;

function findSegments() {
  const { end } = level();
  for (let node = end - 1; node >= 0; node--) {
    const parent = parents[node];
    owners[node] = parent > node && parent < end ? owners[parent] : node;
  }
  let count = 0;
  numbers.fill(0);
  for (let leaf = 1; leaf < data.leaves; leaf++) numbers[owners[leaf]] ||= ++count;
  element("count").textContent = `${count} segment${count === 1 ? "" : "s"}`;
}

function draw() {
  const shown = view();
  if (shown === "picture") pixels.set(picture);
  if (shown === "outlines") pixels.fill(BLACK);
  if (shown === "means") {
    for (let i = 0; i < pixels.length; i++) {
      pixels[i] = labels[i] ? colours[owners[labels[i]]] : picture[i];
    }
  }
  for (let i = 0; i < faces.length; i += 2) {
    const first = owners[labels[faces[i]]], second = owners[labels[faces[i + 1]]];
    if (first === second) continue;
    if (hovered && (first === hovered || second === hovered)) {
      pixels[faces[i]] = pixels[faces[i + 1]] = shown === "picture" ? WHITE : YELLOW;
    } else if (shown !== "means") {
      pixels[faces[i]] = shown === "picture" ? YELLOW : WHITE;
    }
  }
  context.putImageData(frame, 0, 0);
}

function showCommands() {
  const { input, reading, method, model } = data.command;
  const line = (...words) => ["msimg", ...words].filter(Boolean).join(" ");
  const command = view() === "outlines" ? "edge" : "segment";
  const emit = view() === "picture" ? "--emit overlay" : "";
  element("command").textContent = line(command, input, reading, method, model, level().flag, emit);
  const hints = points.map(({ kind, x, y }) => `--${kind} ${x},${y}`);
  element("cutout").textContent = line("cutout", input, reading, model, ...hints);
  element("cutting").hidden = !points.length;
  element("advice").hidden = points.length > 0;
}

function update() {
  hovered = 0;
  element("measurements").hidden = true;
  findSegments();
  draw();
  showCommands();
}

// The pixel of the full-size image that is under the pointer.
function placeOf(event) {
  const box = canvas.getBoundingClientRect();
  const along = (share, shown, full) =>
    Math.max(Math.min(Math.floor(share * shown * data.step), full - 1), 0);
  return {
    x: along((event.clientX - box.left) / box.width, width, data.size[0]),
    y: along((event.clientY - box.top) / box.height, height, data.size[1]),
  };
}

function hover(event) {
  const { x, y } = placeOf(event);
  const leaf = labels[Math.floor(y / data.step) * width + Math.floor(x / data.step)];
  const segment = event.type === "pointerleave" ? 0 : owners[leaf];
  const table = element("measurements");
  if (segment !== hovered) {
    hovered = segment;
    draw();
    table.replaceChildren();
    const rows = [...columns].map(([name, values]) => [name, values[segment]]);
    for (const [name, value] of [["label", numbers[segment]], ...rows]) {
      const row = table.insertRow();
      row.insertCell().textContent = name;
      row.insertCell().textContent = Number.isInteger(value) ? value : +value.toPrecision(5);
    }
  }
  table.hidden = !segment;
  const beside = (place, size, room) => (place + size + 20 < room ? place + 20 : place - size - 20);
  table.style.left = `${beside(event.clientX, table.offsetWidth, innerWidth)}px`;
  table.style.top = `${Math.max(beside(event.clientY, table.offsetHeight, innerHeight), 0)}px`;
}

function showPoints() {
  const marks = points.map(({ kind, x, y }, index) => {
    const mark = Object.assign(document.createElement("button"), { className: kind });
    mark.title = `Remove this point to ${kind}`;
    mark.style.left = `${(100 * (x + 0.5)) / (width * data.step)}%`;
    mark.style.top = `${(100 * (y + 0.5)) / (height * data.step)}%`;
    mark.onclick = () => {
      points.splice(index, 1);
      showPoints();
    };
    return mark;
  });
  element("points").replaceChildren(...marks);
  showCommands();
}

function addPoint(event) {
  event.preventDefault();
  const dropped = event.shiftKey || event.type === "contextmenu";
  points.push({ kind: dropped ? "drop" : "keep", ...placeOf(event) });
  showPoints();
}

document.title = element("name").textContent = data.command.name;
element("stage").style.setProperty("--shape", width / height);
canvas.classList.toggle("enlarged", canvas.clientWidth > 3 * width);
Object.assign(element("level"), { max: data.levels.length - 1, value: data.current });
element("level").disabled = data.levels.length === 1;
element("level").oninput = element("views").onchange = update;
canvas.onpointermove = canvas.onpointerleave = hover;
canvas.onclick = canvas.oncontextmenu = addPoint;
element("clear").onclick = () => {
  points.length = 0;
  showPoints();
};
for (const button of document.querySelectorAll("[data-copies]")) {
  const code = element(button.dataset.copies);
  button.onclick = () => {
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(code.textContent);
  };
}
update();
