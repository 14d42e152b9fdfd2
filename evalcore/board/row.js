// One metric on the board: its slider, switches and counts. Names are only ever set as text.

const ROW = `
  <div class="about">
    <div class="name"></div>
    <div class="judge"></div>
    <div class="switches">
      <label><input type="checkbox" data-switch="strict"><span>strict</span></label>
      <label title="Keep the score, give no verdict."><input type="checkbox" data-switch="score-only"><span>score-only</span></label>
      <label class="flaky" title="Give a verdict, but never fail a case on it."><input type="checkbox" data-switch="flaky"><span>flaky</span></label>
    </div>
  </div>
  <div class="dial">
    <div class="plot">
      <div class="above"><span class="side">good</span>${HISTOGRAM}</div>
      <div class="track"></div>
      <div class="below"><span class="side">bad</span>${HISTOGRAM}</div>
      <div class="line"></div>
      <input type="range" min="0" max="1" step="0.01">
    </div>
    <div class="hint"></div>
  </div>
  <div class="entry"><input type="number" min="0" max="1" step="0.01" placeholder="none"><span class="word"></span><div class="own"></div></div>
  <div class="tally">
    <div class="pass-text" data-count="pass"></div>
    <div class="fail-text" data-count="fail"></div>
    <div class="unscored-text" data-count="unscored"></div>
    <div class="role"></div>
    <div class="in-blend"></div>
  </div>
  <div class="detail"><span class="alone"></span><span data-error="0"></span><span data-error="1"></span></div>
  <div class="weights" hidden></div>`;

const SWIPE_PIXELS = 8; // A finger that has moved this far has shown which way it is going.

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

class MetricRow {
  /** `change(rule)` is called on every step of a drag, and `commit()` when the user lets go.
   * A blend is given `parts`, the scored metrics' names.
   */
  constructor(metric, tally, change, commit, parts) {
    Object.assign(this, { lastThreshold: 0.5, complaint: "" });
    this.element = create("div", "metric", ROW);
    this.element.setAttribute("role", "group");
    this.element.setAttribute("aria-label", metric.name);
    const found = {};
    this.part = (selector) => (found[selector] ??= this.element.querySelector(selector));
    this.part(".name").textContent = this.part(".name").title = metric.name;
    this.part(".judge").title = metric.judge;
    this.part(".judge").textContent = metric.judge && `judged by ${metric.judge.split("/").at(-1)}`;
    this.slider = this.part("[type=range]");
    this.box = this.part(".entry input");
    this.slider.setAttribute("aria-label", `${metric.name} threshold`);
    this.box.setAttribute("aria-label", `${metric.name} threshold, typed`);
    this.switch("strict").parentElement.title = metric.strictHint;
    this.listen((changes) => change({ ...this.tally.rule, ...changes }), commit, parts);
    this.load(metric, tally);
  }

  load(metric, tally) {
    Object.assign(this, { metric, tally, drawn: null });
    this.element.classList.toggle("labelled", metric.labels !== null);
    const partlyLabelled = metric.labels !== null && tally.labels.includes(UNLABELLED);
    this.backdropHint = partlyLabelled ? "Pale bars are the cases with no label." : "";
  }

  switch(name) {
    return this.part(`[data-switch="${name}"]`);
  }

  get locked() {
    return this.metric.strictKind === "locked";
  }

  listen(change, commit, parts) {
    const set = (changes) => {
      this.complaint = "";
      change(changes);
    };
    const settle = (changes) => (set(changes), commit());
    let keyHeld = false;
    const release = () => ((keyHeld = false), commit());
    this.slider.oninput = () => (this.touch ? this.draw() : set({ threshold: +this.slider.value }));
    this.followTouch(set, commit);
    this.slider.onkeydown = (event) => void (keyHeld = event.key !== "Tab");
    this.slider.onkeyup = this.slider.onblur = this.slider.onpointerup = release;
    this.slider.onchange = () => void (keyHeld || commit());
    this.box.onchange = () => {
      const typed = this.box.valueAsNumber;
      if (typed >= 0 && typed <= 1) return settle({ threshold: Math.round(typed * ONE) / ONE });
      this.complaint = "A threshold is a number from 0 to 1.";
      this.draw();
    };
    this.switch("strict").onchange = ({ target }) => settle({ strict: target.checked });
    this.switch("flaky").onchange = ({ target }) => settle({ flaky: target.checked });
    this.switch("score-only").onchange = ({ target }) =>
      settle({ threshold: target.checked ? null : this.lastThreshold, strict: this.locked && !target.checked });
    if (!parts) return;
    this.element.classList.add("blend");
    this.part(".judge").textContent = "a weighted mean";
    const finish = (usable) => {
      if (!usable) this.complaint = "A weight is a number of 0 or more, and one must be above 0.";
      this.weights.draw(this.tally.rule.weights);
      this.draw();
      commit();
    };
    this.weights = new WeightsEditor(this.part(".weights"), parts, (weights) => set({ weights }), finish);
  }

  /**
   * A browser moves a slider to a finger as it lands, even one that is about to scroll the page. So the slider's
   * own moves are undone while it is touched, and it follows only a finger that goes sideways, or taps.
   */
  followTouch(set, commit) {
    const moveTo = ({ clientX }) => {
      const { left, width } = this.part(".plot").getBoundingClientRect();
      const step = Math.round((((clientX - left) / width) * STEPS * BINS) / (BINS - 1));
      if (!this.slider.disabled) set({ threshold: Math.min(Math.max(step, 0), STEPS) / STEPS });
    };
    const on = (kind, hear) => this.slider.addEventListener(kind, hear, { passive: false });
    on("touchstart", ({ changedTouches: [{ clientX, clientY }], touches, cancelable }) => {
      // A touch that stops a coasting page cannot be cancelled, and a second finger zooms.
      const gesture = cancelable && touches.length === 1 ? "tap" : "scroll";
      this.touch = { clientX, clientY, gesture, rule: this.tally.rule };
    });
    on("touchmove", ({ changedTouches: [finger] }) => {
      const { touch } = this;
      if (!touch) return;
      const [across, down] = [Math.abs(finger.clientX - touch.clientX), Math.abs(finger.clientY - touch.clientY)];
      if (touch.gesture === "tap" && Math.max(across, down) >= SWIPE_PIXELS) touch.gesture = across > down ? "drag" : "scroll";
      if (touch.gesture === "drag") moveTo(finger);
    });
    // The browser has taken the gesture for a scroll, whatever it looked like at first.
    on("pointercancel", () => {
      if (this.touch?.gesture === "drag") set(this.touch.rule);
      if (this.touch) this.touch.gesture = "scroll";
    });
    const end = ({ type }) => {
      if (type === "touchend" && this.touch?.gesture === "tap") moveTo(this.touch);
      this.touch = null;
      commit();
    };
    on("touchend", end);
    on("touchcancel", end);
  }

  draw() {
    const { rule } = (this.drawn = { rule: this.tally.rule });
    const line = effectiveThreshold(rule);
    this.lastThreshold = rule.threshold ?? this.lastThreshold;
    this.element.classList.toggle("score-only", line === null);
    this.part(".line").style.setProperty("--line", line ?? this.lastThreshold);
    this.slider.value = line ?? this.lastThreshold;
    const word = line === null ? "" : this.metric.passingWord && (line ? this.metric.passingWord : "either");
    setText(this.part(".word"), word);
    this.slider.setAttribute("aria-valuetext", line === null ? "score-only" : word || thresholdText(line));
    this.box.value = line === null ? "" : thresholdText(line);
    this.slider.disabled = this.box.disabled = rule.strict || this.locked;
    this.switch("strict").checked = rule.strict;
    this.switch("strict").disabled = this.locked;
    this.switch("score-only").checked = line === null;
    this.switch("flaky").checked = rule.flaky;
    this.part(".flaky").classList.toggle("on", rule.flaky);
    setText(this.part(".own"), word ? "" : ownScaleText(this.metric.scale, line));
    if (this.weights?.weights !== rule.weights) this.weights.draw(rule.weights);
    const strictHint = rule.strict || this.locked ? this.metric.strictHint : "";
    const cannotFail = line === 0 ? "Every score passes a threshold of 0, so this metric cannot fail." : "";
    const idleBlend = this.weights && line === null ? "Move the slider to make this blend gate." : "";
    const hint = strictHint || cannotFail || idleBlend || this.metric.stuck || this.backdropHint;
    setText(this.part(".hint"), this.complaint || hint);
    this.part(".hint").classList.toggle("fail-text", Boolean(this.complaint));
    drawHistogram(this.part(".above svg"), this.metric.labels !== null && this.part(".below svg"), this.tally);
    this.drawCounts(line !== null);
  }

  drawCounts(judging) {
    const unscored = this.tally.count(UNSCORED);
    setText(this.part("[data-count=pass]"), judging ? `✓ ${whole(this.tally.count(PASS))} pass` : "");
    setText(this.part("[data-count=fail]"), judging ? `✕ ${whole(this.tally.count(FAIL))} fail` : "");
    setText(this.part("[data-count=unscored]"), unscored ? `? ${whole(unscored)} unscored` : "");
    errorsOf(this.tally).forEach((error, index) => {
      const { count, of, kind, fate } = error;
      const text = of ? `${whole(count)} of ${whole(of)} ${kind} ${fate} (${intervalText(error)})` : "";
      setText(this.part(`[data-error="${index}"]`), text);
    });
  }

  /** Any other metric's slider can change how many cases this one alone blocks, and any weight its share of a blend. */
  refresh(aloneBlocks, shares, words) {
    const { rule } = this.tally;
    if (this.drawn?.rule !== rule) this.draw();
    setText(this.part(".alone"), gates(rule) ? `alone blocks ${whole(aloneBlocks)}` : "");
    let role = gates(rule) ? "" : words.flaky;
    if (effectiveThreshold(rule) === null) role = shares.length ? "" : words.scoreOnly;
    setText(this.part(".role"), role);
    setText(this.part(".in-blend"), shares.length ? `counts as ${shares.join(" and ")}` : "");
  }
}
