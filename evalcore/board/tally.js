// Counts for the live board. Scores arrive as whole billionths, so a verdict is one comparison of integers.

const ONE = 1e9;
const [NO_SCORE, NOT_APPLICABLE] = [-1, -2];
const [PASS, FAIL, UNSCORED, NO_VERDICT] = [0, 1, 2, 3];
const [BAD, GOOD, UNLABELLED] = [0, 1, 2];
const BINS = 21; // Twenty steps of 0.05, then the perfect scores.
const NO_BIN = BINS;

const effectiveThreshold = (rule) => (rule.strict ? 1 : rule.threshold);
const gates = (rule) => effectiveThreshold(rule) !== null && !rule.flaky;
const binOf = (score) => (score < 0 ? NO_BIN : (score / (ONE / 20)) | 0);
const cell = (label, state) => label * 4 + state;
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
  constructor(buffer, layout) {
    const { size } = layout;
    const unlabelled = new Uint8Array(size).fill(UNLABELLED);
    const labelsAt = (plane) => (plane ? [new Uint8Array(buffer, plane.offset, size), plane.effect] : [unlabelled, 1]);
    this.size = size;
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
    this.recount();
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
        metric.strict = null;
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
  }

  recount() {
    this.cells.fill(0);
    this.randomCells.fill(0);
    this.aloneBlocks.fill(0);
    for (let row = 0; row < this.size; row++) this.countCase(row, 1);
  }
}
