// The board's words, and numbers as it writes them. These match wording.py, stats/intervals.py and calibration/confusion.py.

const TUNING_WORDS = {
  flaky: "flaky: blocks nothing",
  scoreOnly: "score-only: gives no verdict",
  noGate: "No metric gates, so no case has a verdict",
  ungated: (share) => `${share} with no gate`,
  interval: "95% interval",
  noneLabelled: "None with a random label passes",
};

/** For people who are shown the board, and do not tune it themselves. */
const PLAIN_WORDS = {
  flaky: "only warns, and fails no answer",
  scoreOnly: "measured, but fails no answer",
  noGate: "No threshold is in force. Drag a slider to set one.",
  ungated: (share) => `it would be ${share} with no thresholds`,
  interval: "likely",
  noneLabelled: "None of the spot-checked answers passes",
};

const whole = new Intl.NumberFormat("en-US").format;

/** Halves round up, whatever float noise says. */
const rounded = (share, decimals) => Math.floor(share * 100 * 10 ** decimals + 0.5 + 1e-9) / 10 ** decimals;

function percent(share) {
  for (let decimals = 0; ; decimals++) {
    const shown = rounded(share, decimals).toFixed(decimals);
    const misleading = (+shown === 0 && share > 0) || (+shown === 100 && share < 1);
    if (!misleading || decimals === 5) return `${shown}%`;
  }
}

/** Every digit that counts, and at least two. */
const thresholdText = (value) => value.toFixed(9).replace(/0{1,7}$/, "");

/** Wilson's interval, in which `effect` cases are worth one independent case. */
function wilson({ count, of, effect }) {
  const [successes, trials] = [count / effect, of / effect];
  const z2 = 1.959963984540054 ** 2;
  const centre = (successes + z2 / 2) / (trials + z2);
  const half = Math.sqrt(z2 * ((successes * (trials - successes)) / trials + z2 / 4)) / (trials + z2);
  return [Math.max(0, centre - half), Math.min(1, centre + half)];
}

/** False passes and false blocks, of a metric's tally or the whole gate's. */
function errorsOf(tally) {
  const { effect } = tally;
  const judged = (label) => tally.count(PASS, [label]) + tally.count(FAIL, [label]);
  return [
    { count: tally.count(PASS, [BAD]), of: judged(BAD), effect, kind: "bad", fate: "pass" },
    { count: tally.count(FAIL, [GOOD]), of: judged(GOOD), effect, kind: "good", fate: "blocked" },
  ];
}

/** Of the answers with a random label, the bad ones among those that pass, and among all. */
function badShareOf({ randomCells, randomEffect }) {
  const among = (states) => {
    const [bad, good] = [BAD, GOOD].map((label) => states.reduce((sum, state) => sum + randomCells[cell(label, state)], 0));
    return { count: bad, of: bad + good, effect: randomEffect };
  };
  return { passing: among([PASS]), ungated: among([PASS, FAIL, UNSCORED]) };
}

function intervalText(rate) {
  const [low, high] = wilson(rate).map((end) => rounded(end, 0));
  return `${low}–${high}%`;
}

function ownScaleText({ low, high, lower_is_better }, line) {
  if (line === null || (low === 0 && high === 1 && !lower_is_better)) return "";
  const own = low + (lower_is_better ? 1 - line : line) * (high - low);
  return `${lower_is_better ? "≤" : "≥"} ${+own.toFixed(6)} on ${low} to ${high}`;
}
