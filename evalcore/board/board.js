// The live board: the headline counts, a row for each metric, and two charts. The app, the report and the notebook mount it.

const BOARD = `
  <div class="columns">
    <div class="main">
      <div class="summary">
        <div class="figures">
          <div class="headline" role="status"><strong></strong> <span class="rate"></span></div>
          <div class="beside"><span class="fail-text" data-total="fail"></span><span class="unscored-text" data-total="unscored"></span></div>
        </div>
        ${VERDICT_BAR}
      </div>
      <div class="errors">${"<div><strong></strong> <span></span></div>".repeat(3)}</div>
      <div class="toolbar">
        <div class="change"></div>
        <div class="pin">
          <button type="button" data-action="restore"></button>
          <button type="button" data-action="pin" title="Measure changes from this policy.">Pin this policy</button>
        </div>
        <div class="actions">
          <label title="Only a perfect score passes, on every metric."><input type="checkbox" data-switch="all-strict"><span>strict on all</span></label>
          <button type="button" data-action="more" title="Each metric's own errors, and a switch that lets it warn without blocking.">More controls</button>
        </div>
      </div>
      <input type="search" aria-label="Find a metric">
      <div class="metrics"></div>
    </div>
    <div class="margin"></div>
  </div>`;

const MANY_METRICS = 8;

const sameRule = (rule, other) =>
  ["threshold", "strict", "flaky"].every((key) => rule[key] === other[key]) && sameWeights(rule, other);
const sameRules = (some, others) => some.every((rule, index) => sameRule(rule, others[index]));

class Board {
  /**
   * `onCommit(rules, request)` hears of a change when the user lets go. Without it there is nothing to pin or remove.
   * A request is `{ pin }`, or one that changes the rows: `{ restore }`, or `{ remove }` with a blend's name.
   * `onView({ more, tag })` hears what the user chose to look at. The other options are those of `configure`.
   */
  constructor(element, buffer, layout, { onCommit, onView, ...options }) {
    Object.assign(this, { element, onCommit, held: false, options: {}, tally: new Tally(buffer, layout, options.tag) });
    element.innerHTML = BOARD;
    const found = {};
    this.part = (selector) => (found[selector] ??= element.querySelector(selector));
    const scored = layout.metrics.filter((metric) => metric.graded !== null).map((metric) => metric.name);
    this.rows = layout.metrics.map((metric, index) => {
      const change = (rule) => {
        this.lastMoved = this.rows[index];
        this.change(this.tally.rules.with(index, rule));
      };
      return new MetricRow(metric, this.tally.metrics[index], change, () => this.commit(), metric.graded === null && scored);
    });
    this.blends = this.rows.slice(scored.length);
    this.part(".metrics").append(...[...this.blends, ...this.rows.slice(0, scored.length)].map((row) => row.element));
    this.offerSearch();

    const view = (choice) => (this.configure(choice), onView?.({ more: Boolean(this.options.more), tag: this.options.tag }));
    this.part("[data-action=more]").onclick = () => view({ more: !this.options.more });
    this.tagChart = new TagChart((tag) => view({ tag }));
    this.curveChart = new CurveChart();
    this.part(".margin").append(this.tagChart.element, this.curveChart.element);

    const settle = (rules, request) => (this.change(rules), this.commit(request));
    for (const row of this.blends) {
      const scoreOnly = (rule, part) => (row.tally.rule.weights[part] ? { ...rule, threshold: null, strict: false } : rule);
      row.part("[data-action=alone]").onclick = () => settle(this.tally.rules.map(scoreOnly));
      row.part("[data-action=remove]").hidden = !onCommit;
      row.part("[data-action=remove]").onclick = () => onCommit(this.tally.rules, { remove: row.metric.name });
    }
    this.part("[data-switch=all-strict]").onchange = ({ target }) =>
      settle(this.tally.rules.map((rule, index) => (this.rows[index].locked ? rule : { ...rule, strict: target.checked })));
    this.part("[data-action=restore]").onclick = () => settle(this.pinned.rules, { restore: this.pinned.otherBlends });
    this.part("[data-action=pin]").hidden = !onCommit;
    this.part("[data-action=pin]").onclick = () => {
      this.pinned = { rules: this.tally.rules, passed: this.tally.count(PASS) };
      this.draw();
      onCommit(this.tally.rules, { pin: true });
    };
    this.configure(options);
  }

  /**
   * `pinName` and `restoreText` name the policy that changes are measured from, and `restText` is shown until one is made.
   * `plain` is for stakeholders, `more` opens the further controls, and `tag` names the tag to chart.
   */
  configure(changes) {
    const { plain = false, more = false, tag, restoreText } = Object.assign(this.options, changes);
    this.words = plain ? PLAIN_WORDS : TUNING_WORDS;
    this.element.classList.toggle("plain", plain);
    this.element.classList.toggle("more", more && !plain);
    this.part("[data-action=more]").setAttribute("aria-expanded", more);
    setText(this.part("[data-action=restore]"), restoreText);
    if (tag && tag !== this.tally.tag?.name) this.tally.setTag(tag);
    if (!this.pinned) return;
    this.draw();
    this.balance();
  }

  /** The curves go at the foot of the shorter column. */
  balance() {
    const [main, margin] = [this.part(".main"), this.part(".margin")];
    this.curveChart.element.remove();
    (main.offsetHeight < margin.offsetHeight ? main : margin).append(this.curveChart.element);
  }

  /** The same metrics with newer labels. The controls stay, so that a drag or the focus is not lost. */
  load(buffer, layout) {
    const { rules, gap } = this.tally;
    this.tally = new Tally(buffer, layout, this.options.tag);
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
    const first = !this.pinned;
    this.pinned = pinned;
    if (first || !sameRules(policy.rules, this.tally.rules) || policy.gap !== this.tally.gap) {
      this.tally.setRules(policy.rules, policy.gap);
    }
    this.draw();
    if (first) this.balance();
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
    const [passed, failed, unscored] = countsOf(tally);
    setText(this.part(".headline strong"), `${whole(passed)} of ${whole(tally.size)} pass`);
    setText(this.part(".rate"), percent(passed / tally.size));
    setText(this.part("[data-total=fail]"), `✕ ${whole(failed)} fail`);
    setText(this.part("[data-total=unscored]"), unscored ? `? ${whole(unscored)} unscored` : "");
    drawVerdictBar(this.part(".summary .bar"), [passed, failed, unscored]);
    this.drawChange(passed);
    this.drawBadShare();
    this.drawErrors();
    const free = this.rows.filter((row) => !row.locked).map((row) => row.tally.rule.strict);
    const allStrict = this.part("[data-switch=all-strict]");
    allStrict.checked = free.every(Boolean);
    allStrict.disabled = free.length === 0;
    this.rows.forEach((row, index) => row.refresh(tally.aloneBlocks[index], this.sharesOf(index), this.words));
    for (const { part, tally: { rule } } of this.blends) {
      const doubled = gates(rule) && tally.rules.some((other, index) => rule.weights[index] && gates(other));
      part("[data-action=alone]").disabled = !doubled;
    }
    this.tagChart.draw(tally);
    this.curveChart.draw(this.rows, this.lastMoved);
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
    const { pinName, restText = `This is ${pinName}` } = this.options;
    let text = atPin ? restText : `${size} at ${pinName}`;
    if (!this.tally.rules.some(gates) && !this.tally.gap) text = this.words.noGate;
    setText(this.part(".change"), text);
    this.part(".change").classList.toggle("moved", !atPin);
  }

  drawBadShare() {
    const { passing, ungated } = badShareOf(this.tally);
    const [finding, detail] = this.part(".errors").children[0].children;
    finding.parentElement.hidden = !ungated.of;
    if (!ungated.of) return;
    const noGate = percent(ungated.count / ungated.of);
    if (passing.of) {
      setText(finding, `${percent(passing.count / passing.of)} of those that pass are bad`);
      setText(detail, `${this.words.interval} ${intervalText(passing)}; ${this.words.ungated(noGate)}`);
    } else {
      setText(finding, this.words.noneLabelled);
      setText(detail, `${noGate} of all answers are bad`);
    }
  }

  drawErrors() {
    const labelled = countsOf(this.tally, [GOOD, BAD]).some(Boolean);
    errorsOf(this.tally).forEach((error, index) => {
      const { count, of, kind, fate } = error;
      const [finding, interval] = this.part(".errors").children[index + 1].children;
      finding.parentElement.hidden = !labelled;
      setText(finding, of ? `${whole(count)} of ${whole(of)} ${kind} answers ${fate}` : "");
      setText(interval, of ? `${percent(count / of)}, ${this.words.interval} ${intervalText(error)}` : "");
    });
  }
}
