// A button that sends a chosen file to the kernel in pieces: Jupyter drops messages over 10 MB.
const PIECE = 2 ** 20;

function render({ model, el }) {
  el.innerHTML = `<button class="jupyter-widgets jupyter-button widget-button widget-upload"
    style="width:max-content"></button><input type="file" hidden>`;
  const [button, input] = el.children;
  button.textContent = model.get("description");
  button.onclick = () => input.click();
  input.onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    const { name, size } = file;
    const sendable = size > model.get("max_bytes") ? 0 : size;
    button.disabled = true;
    try {
      for (let start = 0; start < sendable; start += PIECE) {
        model.send({ start }, undefined, [await file.slice(start, start + PIECE).arrayBuffer()]);
      }
    } finally {
      model.send({ name, size });
      button.disabled = false;
      input.value = ""; // so that the same file can be chosen again
    }
  };
}

export default { render };
