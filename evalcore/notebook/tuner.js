// Joins the board to a notebook, through anywidget. Every view of a tuner draws from the one model.

const TUNER = `
  <style></style>
  <div class="tuner">
    <div class="caption"><span class="run-name"></span><span class="waiting" role="status"></span></div>
    <ul class="warnings"></ul>
    <div class="board"></div>
  </div>`;

const UNHEARD = "Python does not have this change yet. The kernel is busy or has stopped.";
const UNSENT = "Waiting for the kernel to send the scores.";

function askForPiece(model, digest, piece) {
  return new Promise((resolve) => {
    const listen = (reply) => {
      if (reply.digest !== digest || reply.piece !== piece) return;
      model.off("msg:custom", listen);
      resolve(reply.text);
    };
    model.on("msg:custom", listen);
    model.send({ digest, piece });
  });
}

async function scoresOf(model, { digest, pieces }) {
  const texts = [model.get("_scores")];
  while (texts.length < pieces) texts.push(await askForPiece(model, digest, texts.length));
  return unpackScores(texts.join(""));
}

class TunerView {
  constructor(model, parent) {
    this.model = model;
    const host = parent.appendChild(document.createElement("div"));
    // A shadow root keeps styles in and out, but also hides from the notebook that a digit is typed in a box.
    // Jupyter would take it for a command, and turn the cell into a heading.
    host.dataset.lmSuppressShortcuts = "true";
    host.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || event.stopPropagation());
    const root = Object.assign(host.attachShadow({ mode: "open" }), { innerHTML: TUNER });
    this.part = (selector) => root.querySelector(selector);
    this.part("style").textContent = TUNER_STYLE;
  }

  get shown() {
    return this.model.get("_shown");
  }

  get rows() {
    return this.shown.layout.metrics.map((metric) => metric.name);
  }

  /** The last edit in any view, if Python has yet to answer it. */
  get unheard() {
    const edit = this.model.get("_edit");
    return edit.id && edit.id !== this.shown.heard && sameJson(edit.rows, this.rows) ? edit : null;
  }

  /** A busy kernel gets only the last of several edits, so each repeats a pin that it has yet to hear of. */
  send(rules, { pin, ...request } = {}) {
    const id = Math.random().toString(36);
    this.model.set("_edit", { id, rows: this.rows, rules, pin: pin ? rules : (this.unheard?.pin ?? null), ...request });
    this.model.save_changes();
  }

  /** A new board, for other scores or other rows. */
  async build() {
    const { shown } = this;
    if (this.built?.digest !== shown.digest) this.scores = scoresOf(this.model, shown);
    this.built = shown;
    this.board = null;
    this.part(".board").inert = true;
    setText(this.part(".waiting"), UNSENT);
    const buffer = await this.scores;
    if (this.built !== shown) return;
    const element = Object.assign(document.createElement("div"), { className: "board" });
    this.part(".board").replaceWith(element);
    this.board = new Board(element, buffer, shown.layout, {
      pinName: "the pinned policy",
      restoreText: "Back to the pin",
      restText: "Drag a slider to see what passes.",
      ...this.choices,
      onView: (choices) => (this.choices = choices),
      onCommit: (...edit) => this.send(...edit),
    });
    this.draw();
  }

  draw() {
    const { shown, built, board, unheard } = this;
    setText(this.part(".run-name"), shown.run);
    const item = (textContent) => Object.assign(document.createElement("li"), { textContent });
    this.part(".warnings").replaceChildren(...shown.warnings.map(item));
    if (built?.digest !== shown.digest || !sameJson(built.layout, shown.layout)) {
      this.build().catch((error) => setText(this.part(".waiting"), `The sliders cannot be shown: ${error.message}`));
    } else if (board) {
      setText(this.part(".waiting"), unheard ? UNHEARD : "");
      // An answer to an earlier edit must not pull the thumb back from under the user's hand.
      if (board.held) return;
      board.show(unheard ? { ...shown.policy, rules: unheard.rules } : shown.policy, (unheard?.pin && board.pinned) || shown.pinned);
    }
  }
}

const sameJson = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export default {
  render({ model, el }) {
    const view = new TunerView(model, el);
    // After the whole of an update, which some hosts apply a field at a time.
    const draw = () => queueMicrotask(() => view.draw());
    const events = ["change:_shown", "change:_edit"];
    for (const event of events) model.on(event, draw);
    view.draw();
    return () => events.forEach((event) => model.off(event, draw));
  },
};
