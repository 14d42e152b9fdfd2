// A blend's weights, under its slider. They are in the order of the scored metrics, and null for no part.

const WEIGHTS = `
  <select aria-label="Add a part"></select>
  <span class="requests">
    <button type="button" data-action="alone" title="Then only the blend fails a case on them.">Make its parts score-only</button>
    <button type="button" data-action="remove">Remove the blend</button>
  </span>`;

const WEIGHT = `<span class="part"></span><input type="number" min="0" step="0.05"><span class="share"></span>`;

class WeightsEditor {
  /** `set(weights)` hears each usable keystroke, and `finish(usable)` the end of an edit. */
  constructor(element, names, set, finish) {
    Object.assign(this, { names, set, finish, fields: [] });
    Object.assign(element, { innerHTML: WEIGHTS, hidden: false });
    this.menu = element.querySelector("select");
    this.menu.append(new Option("Add a part", ""), ...names.map((name, part) => new Option(name, part)));
    this.menu.onchange = () => {
      const part = +this.menu.value;
      this.menu.value = "";
      set(this.weights.with(part, 0));
      finish(true);
      this.fields[part].children[1].select();
    };
  }

  addField(part) {
    const field = Object.assign(document.createElement("label"), { innerHTML: WEIGHT });
    const [name, box] = field.children;
    name.textContent = name.title = this.names[part];
    box.setAttribute("aria-label", `Weight of ${this.names[part]}`);
    const take = () => {
      const weights = this.weights.with(part, box.valueAsNumber);
      const total = sumOf(weights);
      const usable = weights[part] >= 0 && total > 0 && total < Infinity;
      if (usable) this.set(weights);
      return usable;
    };
    box.oninput = take;
    // As on a slider, an arrow key that is held is one edit.
    let keyHeld = false;
    box.onkeydown = ({ key }) => void (keyHeld = key === "ArrowUp" || key === "ArrowDown");
    box.onkeyup = box.onblur = () => void (keyHeld && ((keyHeld = false), this.finish(take())));
    box.onchange = () => void (keyHeld || this.finish(take()));
    (this.fields.find((other, later) => other && later > part) ?? this.menu).before(field);
    return field;
  }

  draw(weights) {
    this.weights = weights;
    const total = sumOf(weights);
    weights.forEach((weight, part) => {
      this.menu.options[part + 1].hidden = weight !== null;
      if (weight === null && !this.fields[part]) return;
      const field = (this.fields[part] ??= this.addField(part));
      const [, box, share] = field.children;
      field.hidden = weight === null;
      if (box.valueAsNumber !== weight) box.value = weight ?? ""; // Left alone while it is being typed.
      setText(share, percent(weight / total));
    });
    this.menu.hidden = !weights.includes(null);
  }
}
