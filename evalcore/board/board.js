// The live board: the headline counts, and a row for each metric. The app and the report both mount it.

const BOARD = `
  <div class="summary">
    <div class="figures">
      <div class="headline" role="status"><strong></strong> <span class="rate"></span></div>
      <div class="beside"><span class="fail-text" data-total="fail"></span><span class="unscored-text" data-total="unscored"></span></div>
      <div class="change"></div>
    </div>
    <div class="bar" aria-hidden="true"><i class="pass"></i><i class="fail"></i><i class="unscored"></i></div>
  </div>
  <div class="toolbar">
    <div class="errors"><div><strong></strong> <span></span></div><div><strong></strong> <span></span></div></div>
    <div class="actions">
      <input type="search" aria-label="Find a metric">
      <label><input type="checkbox" data-switch="all-strict"><span>strict on all</span></label>
      <button type="button" data-action="restore"></button>
      <button type="button" data-action="pin" title="Measure changes from this policy.">Pin this policy</button>
    </div>
  </div>
  <div class="metrics"></div>`;

const MANY_METRICS = 8;

const sameRules = (some, others) =>
  some.every((rule, index) => ["threshold", "strict", "flaky"].every((key) => rule[key] === others[index][key]));

class Board {
  /** `onCommit(rules, pin)` hears of a change when the user lets go. Without it there is nothing to pin. */
  constructor(element, buffer, layout, { pinName, restoreText, onCommit }) {
    Object.assign(this, { element, pinName, onCommit, held: false, tally: new Tally(buffer, layout) });
    element.innerHTML = BOARD;
    const found = {};
    this.part = (selector) => (found[selector] ??= element.querySelector(selector));
    this.rows = layout.metrics.map((metric, index) => {
      const change = (rule) => this.change(this.tally.rules.with(index, rule));
      return new MetricRow(metric, this.tally.metrics[index], change, () => this.commit());
    });
    this.part(".metrics").append(...this.rows.map((row) => row.element));
    this.offerSearch();

    const settle = (rules) => (this.change(rules), this.commit());
    this.part("[data-switch=all-strict]").onchange = ({ target }) =>
      settle(this.tally.rules.map((rule, index) => (this.rows[index].locked ? rule : { ...rule, strict: target.checked })));
    this.part("[data-action=restore]").textContent = restoreText;
    this.part("[data-action=restore]").onclick = () => settle(this.pinned.rules);
    this.part("[data-action=pin]").hidden = !onCommit;
    this.part("[data-action=pin]").onclick = () => {
      this.pinned = { rules: this.tally.rules, passed: this.tally.count(PASS) };
      this.draw();
      onCommit(this.tally.rules, true);
    };
  }

  /** The same metrics with newer labels. The controls stay, so that a drag or the focus is not lost. */
  load(buffer, layout) {
    const { rules, gap } = this.tally;
    this.tally = new Tally(buffer, layout);
    this.tally.setRules(rules, gap);
    this.rows.forEach((row, index) => row.load(layout.metrics[index], this.tally.metrics[index]));
    this.draw();
  }

  /** Many metrics scroll under the headline, so that it stays in sight during a drag. */
  offerSearch() {
    const search = this.part("[type=search]");
    search.hidden = !this.element.classList.toggle("many", this.rows.length > MANY_METRICS);
    search.placeholder = `Find among ${this.rows.length} metrics`;
    search.oninput = () => {
      const phrase = search.value.trim().toLowerCase();
      for (const row of this.rows) row.element.hidden = !row.metric.name.toLowerCase().includes(phrase);
    };
  }

  /** Take the policy from outside. `pinned` has its rules and how many cases pass under them. */
  show(policy, pinned) {
    this.pinned = pinned;
    if (!this.rows[0].drawn || !sameRules(policy.rules, this.tally.rules) || policy.gap !== this.tally.gap) {
      this.tally.setRules(policy.rules, policy.gap);
    }
    this.draw();
  }

  change(rules) {
    this.held = true;
    this.tally.setRules(rules);
    this.draw();
  }

  commit() {
    if (this.held) this.onCommit?.(this.tally.rules, false);
    this.held = false;
  }

  draw() {
    const { tally } = this;
    const [passed, failed, unscored] = [PASS, FAIL, UNSCORED].map((state) => tally.count(state));
    setText(this.part(".headline strong"), `${whole(passed)} of ${whole(tally.size)} pass`);
    setText(this.part(".rate"), percent(passed / tally.size));
    setText(this.part("[data-total=fail]"), `✕ ${whole(failed)} fail`);
    setText(this.part("[data-total=unscored]"), `? ${whole(unscored)} unscored`);
    [passed, failed, unscored].forEach((count, index) => {
      Object.assign(this.part(".bar").children[index].style, { flexGrow: count, display: count ? "" : "none" });
    });
    this.drawChange(passed);
    this.drawErrors();
    const free = this.rows.filter((row) => !row.locked).map((row) => row.tally.rule.strict);
    const allStrict = this.part("[data-switch=all-strict]");
    allStrict.checked = free.every(Boolean);
    allStrict.disabled = free.length === 0;
    this.rows.forEach((row, index) => row.refresh(tally.aloneBlocks[index]));
  }

  drawChange(passed) {
    const atPin = sameRules(this.tally.rules, this.pinned.rules);
    const change = passed - this.pinned.passed;
    const size = change ? `${change > 0 ? "▲" : "▼"} ${whole(Math.abs(change))} ${change > 0 ? "more" : "fewer"} than` : "As many as";
    let text = atPin ? `This is ${this.pinName}` : `${size} at ${this.pinName}`;
    if (!this.tally.rules.some(gates) && !this.tally.gap) text = "No metric gates, so no case has a verdict";
    setText(this.part(".change"), text);
    this.part(".change").classList.toggle("moved", !atPin);
    this.part("[data-action=restore]").disabled = this.part("[data-action=pin]").disabled = atPin;
  }

  drawErrors() {
    errorsOf(this.tally).forEach((error, index) => {
      const { count, of, kind, fate } = error;
      const [finding, interval] = this.part(".errors").children[index].children;
      setText(finding, of ? `${whole(count)} of ${whole(of)} ${kind} answers ${fate}` : "");
      setText(interval, of ? `${percent(count / of)}, 95% interval ${intervalText(error)}` : "");
    });
  }
}
