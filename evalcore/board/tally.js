// Counts for the live board. Scores arrive as whole billionths, so a verdict is one comparison of integers.

const ONE = 1e9;
const [NO_SCORE, NOT_APPLICABLE] = [-1, -2];
const [PASS, FAIL, UNSCORED, NO_VERDICT] = [0, 1, 2, 3];
const [BAD, GOOD, UNLABELLED] = [0, 1, 2];
const BINS = 21; // Twenty steps of 0.05, then the perfect scores.
const NO_BIN = BINS;
const STEPS = 100; // Of a slider.

const effectiveThreshold = (rule) => (rule.strict ? 1 : rule.threshold);
const gates = (rule) => effectiveThreshold(rule) !== null && !rule.flaky;
const binOf = (score) => (score < 0 ? NO_BIN : (score / (ONE / 20)) | 0);
const cell = (label, state) => label * 4 + state;
const countsOf = (tally, labels) => [PASS, FAIL, UNSCORED].map((state) => tally.count(state, labels));
const sumOf = (weights) => weights.reduce((sum, weight) => sum + weight, 0);
const sameWeights = ({ weights }, other) => !weights || weights.every((weight, part) => weight === other.weights?.[part]);

/** Step for step as `blend_scores` in policy/blends.py, so that both get the same bits. */
function blendInto(blend, planes, weights) {
  const total = sumOf(weights);
  const mean = new Float64Array(blend.length);
  const parts = [];
  weights.forEach((weight, part) => {
    if (!weight) return;
    const [scores, share] = [planes[part], weight / total];
    parts.push(scores);
    for (let row = 0; row < mean.length; row++) mean[row] += scores[row] < 0 ? NaN : share * scores[row];
  });
  const noneApplies = (row) => parts.every((scores) => scores[row] === NOT_APPLICABLE);
  for (let row = 0; row < mean.length; row++) {
    blend[row] = mean[row] >= 0 ? Math.floor(mean[row] + 0.5) : noneApplies(row) ? NOT_APPLICABLE : NO_SCORE;
  }
}

/** Each tag's values in the order in which people would list them, with "(none)" last. */
function readTags(buffer, offset) {
  const tags = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, offset)));
  const { compare } = new Intl.Collator("en", { numeric: true });
  const isNone = (cells) => cells[0] === 0;
  for (const { values } of tags) values.sort(([one, its], [other, theirs]) => isNone(its) - isNone(theirs) || compare(one, other));
  return tags;
}

/** One metric's verdict on every case, counted by histogram bin, label and verdict. */
class MetricTally {
  constructor(buffer, size, metric, labelsAt) {
    this.graded = metric.graded === null ? new Int32Array(size) : new Int32Array(buffer, metric.graded, size);
    this.strict = metric.strict === null ? null : new Int32Array(buffer, metric.strict, size);
    [this.labels, this.effect] = labelsAt(metric.labels);
    this.states = new Uint8Array(size).fill(NO_VERDICT);
    this.cells = new Int32Array((BINS + 1) * 12);
    this.rule = { threshold: null, strict: false, flaky: false };
    this.recount();
  }

  get scores() {
    if (!this.rule.strict) return this.graded;
    return (this.strict ??= this.graded.map((score) => (score < 0 || score === ONE ? score : 0)));
  }

  recount() {
    const { scores, labels, states, cells } = this;
    const threshold = effectiveThreshold(this.rule);
    const billionths = Math.round(threshold * ONE);
    cells.fill(0);
    for (let row = 0; row < scores.length; row++) {
      const score = scores[row];
      let state = NO_VERDICT;
      if (threshold !== null && score >= NO_SCORE) state = score === NO_SCORE ? UNSCORED : score < billionths ? FAIL : PASS;
      states[row] = state;
      cells[binOf(score) * 12 + cell(labels[row], state)]++;
    }
  }

  /** The pass rate of the graded scores at each step of the slider, among the cases that the metric applies to. */
  get curve() {
    if (this.rates) return this.rates;
    const { graded } = this;
    const passes = new Int32Array(STEPS + 1);
    let applicable = graded.length;
    for (let row = 0; row < graded.length; row++) {
      if (graded[row] >= 0) passes[(graded[row] / (ONE / STEPS)) | 0]++;
      else if (graded[row] === NOT_APPLICABLE) applicable--;
    }
    for (let step = STEPS - 1; step >= 0; step--) passes[step] += passes[step + 1];
    return (this.rates = Array.from(passes, (passed) => passed / Math.max(applicable, 1)));
  }

  /** Where the rule stands. It can lie off the curve: between two steps, or on the judge's own strict answers. */
  get point() {
    const threshold = effectiveThreshold(this.rule);
    const [passed, failed, unscored] = countsOf(this);
    return threshold === null ? null : { threshold, rate: passed / Math.max(passed + failed + unscored, 1) };
  }

  inBin(bin, label, state) {
    return this.cells[bin * 12 + cell(label, state)];
  }

  count(state, labels = [BAD, GOOD, UNLABELLED]) {
    let total = 0;
    for (const label of labels) for (let bin = 0; bin <= BINS; bin++) total += this.inBin(bin, label, state);
    return total;
  }
}

/** The verdict on every case under all the rules, kept up to date one rule at a time. */
class Tally {
  constructor(buffer, layout, tagName) {
    const { size } = layout;
    const unlabelled = new Uint8Array(size).fill(UNLABELLED);
    const labelsAt = (plane) => (plane ? [new Uint8Array(buffer, plane.offset, size), plane.effect] : [unlabelled, 1]);
    Object.assign(this, { buffer, size, tags: readTags(buffer, layout.tags) });
    [this.labels, this.effect] = labelsAt(layout.labels);
    [this.randomLabels, this.randomEffect] = labelsAt(layout.randomLabels);
    this.metrics = layout.metrics.map((metric) => new MetricTally(buffer, size, metric, labelsAt));
    // For each case, how many gating metrics pass it, fail it and have no score for it.
    this.votes = [PASS, FAIL, UNSCORED, NO_VERDICT].map(() => new Uint8Array(size));
    // The XOR of the failing metrics' indexes: with one failure, that metric's index.
    this.blockers = new Uint16Array(size);
    this.aloneBlocks = new Int32Array(this.metrics.length);
    this.cells = new Int32Array(12);
    this.randomCells = new Int32Array(12); // As `cells`, with a picked label counted as none.
    this.gap = false;
    this.setTag(tagName);
  }

  /** Only one tag is counted at a time, so that a drag costs the same however many there are. */
  setTag(name) {
    this.tag = this.tags.find((tag) => tag.name === name) ?? this.tags[0] ?? null;
    const { offset = null, cells = 1 } = this.tag ?? {};
    this.tagPlane = new Uint16Array(this.size);
    if (offset !== null) this.tagPlane.set(new (cells <= 256 ? Uint8Array : Uint16Array)(this.buffer, offset, this.size));
    this.tagCells = new Int32Array(cells * 4);
    this.recount();
  }

  byTag() {
    return (this.tag?.values ?? []).map(([value, cells]) => {
      const counts = [PASS, FAIL, UNSCORED].map((state) => cells.reduce((sum, at) => sum + this.tagCells[cell(at, state)], 0));
      const total = sumOf(counts);
      return { value, counts, total, rate: counts[PASS] / total };
    });
  }

  count(state, labels = [BAD, GOOD, UNLABELLED]) {
    return labels.reduce((total, label) => total + this.cells[cell(label, state)], 0);
  }

  get rules() {
    return this.metrics.map((metric) => metric.rule);
  }

  setRules(rules, gap = this.gap) {
    let stale = gap !== this.gap;
    this.gap = gap;
    rules.forEach((rule, index) => {
      const metric = this.metrics[index];
      const before = metric.rule;
      const sameScores = sameWeights(rule, before);
      const sameMode = sameScores && before.strict === rule.strict && before.flaky === rule.flaky;
      metric.rule = rule;
      if (sameMode && effectiveThreshold(before) === effectiveThreshold(rule)) return;
      if (sameMode && effectiveThreshold(before) !== null && effectiveThreshold(rule) !== null) {
        this.moveThreshold(index, before.threshold, rule.threshold);
        return;
      }
      if (gates(before)) this.vote(index, -1);
      if (!sameScores) {
        blendInto(metric.graded, this.metrics.map((part) => part.graded), rule.weights);
        metric.strict = metric.rates = null;
      }
      metric.recount();
      if (gates(rule)) this.vote(index, 1);
      stale = true;
    });
    if (stale) this.recount();
  }

  /** The drag's path: only the cases with a score between the two thresholds are touched. */
  moveThreshold(index, from, to) {
    const { graded, labels, states, cells, rule } = this.metrics[index];
    const low = Math.round(Math.min(from, to) * ONE);
    const span = Math.round(Math.max(from, to) * ONE) - low;
    const [before, after] = to > from ? [PASS, FAIL] : [FAIL, PASS];
    const gating = gates(rule);
    for (let row = 0; row < graded.length; row++) {
      // Unsigned, so that one well-predicted comparison covers both ends.
      if ((graded[row] - low) >>> 0 >= span) continue;
      const slot = binOf(graded[row]) * 12;
      cells[slot + cell(labels[row], before)]--;
      cells[slot + cell(labels[row], after)]++;
      states[row] = after;
      if (!gating) continue;
      this.countCase(row, -1);
      this.votes[before][row]--;
      this.votes[after][row]++;
      this.blockers[row] ^= index;
      this.countCase(row, 1);
    }
  }

  vote(index, step) {
    const { states } = this.metrics[index];
    for (let row = 0; row < this.size; row++) {
      this.votes[states[row]][row] += step;
      if (states[row] === FAIL) this.blockers[row] ^= index;
    }
  }

  countCase(row, step) {
    const failures = this.votes[FAIL][row];
    let state = FAIL;
    if (failures === 1) this.aloneBlocks[this.blockers[row]] += step;
    if (failures === 0) state = this.gap || this.votes[UNSCORED][row] || !this.votes[PASS][row] ? UNSCORED : PASS;
    this.cells[cell(this.labels[row], state)] += step;
    this.randomCells[cell(this.randomLabels[row], state)] += step;
    this.tagCells[cell(this.tagPlane[row], state)] += step;
  }

  recount() {
    this.cells.fill(0);
    this.randomCells.fill(0);
    this.tagCells.fill(0);
    this.aloneBlocks.fill(0);
    for (let row = 0; row < this.size; row++) this.countCase(row, 1);
  }
}
