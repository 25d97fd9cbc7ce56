// Turns the mouse and the keyboard into strokes: lists of [row, col] cells, sent to the kernel.
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const BATCH_MS = 40; // longer than a redraw, so that a fast drag cannot queue up in the kernel

function render({ model, el }) {
  el.innerHTML = `<div class="steerlab-canvas" tabindex="0" role="application"
    data-lm-suppress-shortcuts="true"><div></div><div class="steerlab-cursor"></div></div>`;
  const root = el.firstChild;
  const [picture, ring] = root.children;
  let cursor = model.get("cursor");
  let pending = null;
  let dragging = false;
  let spaceHeld = false;

  function placeRing() {
    const [rows, cols] = model.get("grid");
    const [width, height] = model.get("size");
    ring.style.left = `${((cursor[1] + 0.5) * width) / cols}px`;
    ring.style.top = `${((cursor[0] + 0.5) * height) / rows}px`;
    ring.style.width = ring.style.height = `${Math.max(8, width / cols)}px`;
  }

  function redraw() {
    picture.innerHTML = model.get("value");
    root.setAttribute("aria-label", model.get("label"));
    placeRing();
  }

  function flush() {
    if (pending) model.send(pending);
    pending = null;
  }

  function moveTo(cell) {
    cursor = cell.map((value, axis) => Math.max(0, Math.min(model.get("grid")[axis] - 1, value)));
    placeRing();
  }

  // Extend the stroke to `cell`, through every cell that a fast pointer jumped over.
  function stroke(cell, start, erase) {
    const from = cursor;
    moveTo(cell);
    const steps = start ? 1 : Math.max(...cursor.map((end, axis) => Math.abs(end - from[axis])));
    if (steps === 0) return;
    if (start) flush();
    if (!pending) {
      pending = { cells: [], start, erase };
      setTimeout(flush, BATCH_MS);
    }
    for (let i = 1; i <= steps; i++) {
      pending.cells.push(from.map((at, axis) => Math.round(at + ((cursor[axis] - at) * i) / steps)));
    }
  }

  function cellUnder(event) {
    const box = picture.querySelector("img").getBoundingClientRect();
    const fractions = [(event.clientY - box.top) / box.height, (event.clientX - box.left) / box.width];
    return fractions.map((fraction, axis) => Math.floor(fraction * model.get("grid")[axis]));
  }

  root.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || event.target.closest("figcaption")) return;
    dragging = true;
    root.setPointerCapture(event.pointerId);
    stroke(cellUnder(event), true, event.shiftKey);
  });
  root.addEventListener("pointermove", (event) => {
    if (dragging) stroke(cellUnder(event), false, event.shiftKey);
  });
  root.addEventListener("lostpointercapture", () => (dragging = false));
  // JupyterLab would take the focus for the cell, and read shift-click as selecting cells.
  root.addEventListener("mousedown", (event) => {
    event.preventDefault();
    event.stopPropagation();
    root.focus({ preventScroll: true });
  });

  root.addEventListener("keydown", (event) => {
    if (event.key === " ") {
      if (!spaceHeld) stroke(cursor, true, event.shiftKey);
      spaceHeld = true;
    } else if (event.key in ARROWS) {
      const [rows, cols] = model.get("grid");
      const stride = Math.ceil(Math.max(rows, cols) / 48);
      const cell = cursor.map((at, axis) => at + stride * ARROWS[event.key][axis]);
      if (spaceHeld || !model.get("paints")) stroke(cell, false, event.shiftKey);
      else moveTo(cell);
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  });
  root.addEventListener("keyup", (event) => (spaceHeld &&= event.key !== " "));
  root.addEventListener("blur", () => (spaceHeld = false));

  model.on("change:value", redraw);
  model.on("change:cursor", () => {
    if (!root.matches(":focus")) moveTo(model.get("cursor"));
  });
  redraw();
}

export default { render };
