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
    <div class="errors">${"<div><strong></strong> <span></span></div>".repeat(3)}</div>
    <div class="actions">
      <input type="search" aria-label="Find a metric">
      <label><input type="checkbox" data-switch="all-strict"><span>strict on all</span></label>
      <button type="button" data-action="restore"></button>
      <button type="button" data-action="pin" title="Measure changes from this policy.">Pin this policy</button>
    </div>
  </div>
  <div class="metrics"></div>`;

const MANY_METRICS = 8;

const sameRule = (rule, other) =>
  ["threshold", "strict", "flaky"].every((key) => rule[key] === other[key]) && sameWeights(rule, other);
const sameRules = (some, others) => some.every((rule, index) => sameRule(rule, others[index]));

class Board {
  /**
   * `onCommit(rules, request)` hears of a change when the user lets go. Without it there is nothing to pin or remove.
   * A request is `{ pin }`, or one that changes the rows: `{ restore }`, or `{ remove }` with a blend's name.
   */
  constructor(element, buffer, layout, { pinName, restoreText, onCommit }) {
    Object.assign(this, { element, pinName, onCommit, held: false, tally: new Tally(buffer, layout) });
    element.innerHTML = BOARD;
    const found = {};
    this.part = (selector) => (found[selector] ??= element.querySelector(selector));
    const scored = layout.metrics.filter((metric) => metric.graded !== null).map((metric) => metric.name);
    this.rows = layout.metrics.map((metric, index) => {
      const change = (rule) => this.change(this.tally.rules.with(index, rule));
      return new MetricRow(metric, this.tally.metrics[index], change, () => this.commit(), metric.graded === null && scored);
    });
    this.blends = this.rows.slice(scored.length);
    this.part(".metrics").append(...[...this.blends, ...this.rows.slice(0, scored.length)].map((row) => row.element));
    this.offerSearch();

    const settle = (rules, request) => (this.change(rules), this.commit(request));
    for (const row of this.blends) {
      const scoreOnly = (rule, part) => (row.tally.rule.weights[part] ? { ...rule, threshold: null, strict: false } : rule);
      row.part("[data-action=alone]").onclick = () => settle(this.tally.rules.map(scoreOnly));
      row.part("[data-action=remove]").hidden = !onCommit;
      row.part("[data-action=remove]").onclick = () => onCommit(this.tally.rules, { remove: row.metric.name });
    }
    this.part("[data-switch=all-strict]").onchange = ({ target }) =>
      settle(this.tally.rules.map((rule, index) => (this.rows[index].locked ? rule : { ...rule, strict: target.checked })));
    this.part("[data-action=restore]").textContent = restoreText;
    this.part("[data-action=restore]").onclick = () => settle(this.pinned.rules, { restore: this.pinned.otherBlends });
    this.part("[data-action=pin]").hidden = !onCommit;
    this.part("[data-action=pin]").onclick = () => {
      this.pinned = { rules: this.tally.rules, passed: this.tally.count(PASS) };
      this.draw();
      onCommit(this.tally.rules, { pin: true });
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

  commit(request) {
    if (this.held) this.onCommit?.(this.tally.rules, request);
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
    this.drawBadShare();
    this.drawErrors();
    const free = this.rows.filter((row) => !row.locked).map((row) => row.tally.rule.strict);
    const allStrict = this.part("[data-switch=all-strict]");
    allStrict.checked = free.every(Boolean);
    allStrict.disabled = free.length === 0;
    this.rows.forEach((row, index) => row.refresh(tally.aloneBlocks[index], this.sharesOf(index)));
    for (const { part, tally: { rule } } of this.blends) {
      const doubled = gates(rule) && tally.rules.some((other, index) => rule.weights[index] && gates(other));
      part("[data-action=alone]").disabled = !doubled;
    }
  }

  /** As in "40% of Blend", for each blend with a threshold that this metric is a part of. */
  sharesOf(index) {
    return this.blends.flatMap(({ metric, tally: { rule } }) => {
      if (!rule.weights[index] || effectiveThreshold(rule) === null) return [];
      return `${percent(rule.weights[index] / sumOf(rule.weights))} of ${metric.name}`;
    });
  }

  drawChange(passed) {
    const atPin = !this.pinned.otherBlends && sameRules(this.tally.rules, this.pinned.rules);
    const change = passed - this.pinned.passed;
    const size = change ? `${change > 0 ? "▲" : "▼"} ${whole(Math.abs(change))} ${change > 0 ? "more" : "fewer"} than` : "As many as";
    let text = atPin ? `This is ${this.pinName}` : `${size} at ${this.pinName}`;
    if (!this.tally.rules.some(gates) && !this.tally.gap) text = "No metric gates, so no case has a verdict";
    setText(this.part(".change"), text);
    this.part(".change").classList.toggle("moved", !atPin);
    this.part("[data-action=restore]").disabled = this.part("[data-action=pin]").disabled = atPin;
  }

  drawBadShare() {
    const { passing, ungated } = badShareOf(this.tally);
    const [finding, detail] = this.part(".errors").children[0].children;
    finding.parentElement.hidden = !ungated.of;
    if (!ungated.of) return;
    const noGate = percent(ungated.count / ungated.of);
    if (passing.of) {
      setText(finding, `${percent(passing.count / passing.of)} of those that pass are bad`);
      setText(detail, `95% interval ${intervalText(passing)}; ${noGate} with no gate`);
    } else {
      setText(finding, "None with a random label passes");
      setText(detail, `${noGate} are bad with no gate`);
    }
  }

  drawErrors() {
    errorsOf(this.tally).forEach((error, index) => {
      const { count, of, kind, fate } = error;
      const [finding, interval] = this.part(".errors").children[index + 1].children;
      setText(finding, of ? `${whole(count)} of ${whole(of)} ${kind} answers ${fate}` : "");
      setText(interval, of ? `${percent(count / of)}, 95% interval ${intervalText(error)}` : "");
    });
  }
}
