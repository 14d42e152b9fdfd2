// The histogram over a slider. With labels, good answers stand above the track and bad ones hang below it.

const STATE_CLASSES = [
  [FAIL, "fail"],
  [PASS, "pass"],
  [NO_VERDICT, "neutral"],
];

const HISTOGRAM = `
  <svg viewBox="0 0 105 100" preserveAspectRatio="none" aria-hidden="true">
    <path class="backdrop"/><path class="fail"/><path class="pass"/><path class="neutral"/>
  </svg>`;

const binTotal = (tally, bin, labels, states = [PASS, FAIL, NO_VERDICT]) =>
  labels.reduce((sum, label) => states.reduce((part, state) => part + tally.inBin(bin, label, state), sum), 0);

const tallest = (tally, labels) => Math.max(1, ...Array.from({ length: BINS }, (_, bin) => binTotal(tally, bin, labels)));

const bar = (bin, from, height) => (height ? `M${bin * 5 + 0.3} ${100 - from}h4.4v${-height}h-4.4z` : "");

/** On a square-root scale: judges pile scores on the top grade, which would flatten every other bar. */
const barHeight = (count, top) => count && Math.max(3, 100 * Math.sqrt(count / top));

function drawBars(svg, tally, labels, top) {
  const filled = new Array(BINS).fill(0);
  for (const [state, name] of STATE_CLASSES) {
    let path = "";
    for (let bin = 0; bin < BINS; bin++) {
      const total = binTotal(tally, bin, labels);
      const height = total && (barHeight(total, top) * binTotal(tally, bin, labels, [state])) / total;
      path += bar(bin, filled[bin], height);
      filled[bin] += height;
    }
    svg.querySelector(`.${name}`).setAttribute("d", path);
  }
}

function drawHistogram(above, below, tally) {
  const everyCase = [BAD, GOOD, UNLABELLED];
  if (!below) return drawBars(above, tally, everyCase, tallest(tally, everyCase));
  const top = Math.max(tallest(tally, [GOOD]), tallest(tally, [BAD]));
  drawBars(above, tally, [GOOD], top);
  drawBars(below, tally, [BAD], top);
  const unlabelledTop = Math.max(top, tallest(tally, [UNLABELLED]));
  const backdrop = (_, bin) => bar(bin, 0, barHeight(binTotal(tally, bin, [UNLABELLED]), unlabelledTop));
  above.querySelector(".backdrop").setAttribute("d", Array.from({ length: BINS }, backdrop).join(""));
}
