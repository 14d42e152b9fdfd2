// The boxes that hold the texts. Streamlit's own would leave the old score on show until they lose the focus.
// Edits are kept by example in the tab's storage, so they outlive a reload and never travel in a link.

const STORED = "evalcore try edits";
const PAUSE_MS = 200;
const MARKUP = `<div class="try-texts"><div></div><button type="button">Undo my edits</button></div>`;

function storedEdits() {
  try {
    return { ...JSON.parse(sessionStorage.getItem(STORED)) };
  } catch {
    return {};
  }
}

function store(edits) {
  try {
    sessionStorage.setItem(STORED, JSON.stringify(edits));
  } catch {} // A browser can refuse storage. A reload then starts from the example.
}

function addBox(list, name, text) {
  const label = list.appendChild(document.createElement("label"));
  label.append(Object.assign(document.createElement("span"), { textContent: text }));
  return label.appendChild(Object.assign(document.createElement("textarea"), { name, rows: 2 }));
}

export default function ({ data, parentElement, setStateValue }) {
  if (!parentElement.querySelector(".try-texts")) parentElement.insertAdjacentHTML("beforeend", MARKUP);
  const root = parentElement.querySelector(".try-texts");
  const [list, undo] = root.children;
  const edits = (root.edits ??= storedEdits());
  const boxes = Object.entries(data.labels).map(([name, label]) => list.querySelector(`[name=${name}]`) ?? addBox(list, name, label));
  const wanted = (name) => String(edits[data.example]?.[name] ?? data.original[name]);

  /** `pending` hides whatever was worked out for other texts than the boxes hold. */
  const draw = () => {
    for (const box of boxes) {
      if (box.value !== wanted(box.name)) box.value = wanted(box.name);
      box.parentElement.hidden = !data.shown.includes(box.name);
    }
    const pending = data.shown.some((name) => wanted(name) !== data.scored[name]);
    root.classList.toggle("pending", pending);
    undo.disabled = data.shown.every((name) => wanted(name) === data.original[name]);
    return pending;
  };
  const send = () => {
    clearTimeout(root.timer);
    root.timer = null;
    const text = JSON.stringify(edits);
    if (draw() && text !== root.sent) setStateValue("edits", JSON.parse((root.sent = text)));
  };
  root.send = send;
  root.oninput = ({ target }) => {
    edits[data.example] = { ...edits[data.example], [target.name]: target.value };
    store(edits);
    draw();
    clearTimeout(root.timer);
    root.timer = setTimeout(() => root.send(), PAUSE_MS);
  };
  boxes.forEach((box) => (box.onblur = send));
  undo.onclick = () => {
    delete edits[data.example];
    store(edits);
    send();
  };
  root.timer ? draw() : send();
}
