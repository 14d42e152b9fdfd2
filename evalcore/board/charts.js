// The two charts beside the sliders. They are drawn from the tally on every step of a drag.

const MOST_TAG_VALUES = 15;
const MOST_CURVES = 6; // One for each colour in board.css.

const VERDICT_BAR = `<div class="bar" aria-hidden="true"><i class="pass"></i><i class="fail"></i><i class="unscored"></i></div>`;

const TAG_CHART = `
  <div class="title">Pass rate by <span></span><select aria-label="Tag to chart"></select></div>
  <ul></ul>
  <div class="note"></div>`;
const TAG_ROW = `<span class="value"></span>${VERDICT_BAR}<b></b><span class="of"></span>`;

const CURVE_CHART = `
  <div class="title">Pass rate against threshold</div>
  <div class="frame" aria-hidden="true">
    <div class="rates"><span>100%</span><span>50%</span><span>0%</span></div>
    <div class="area"><svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="grid" d="M0 0H100M0 50H100M0 100H100M0 0V100M50 0V100M100 0V100"/></svg></div>
    <div class="thresholds"><span>0</span><span>0.5</span><span>1</span></div>
  </div>
  <ul></ul>
  <div class="note"></div>`;
const CURVE_KEY = `<i></i><span></span><b></b>`;

const create = (kind, className, innerHTML = "") => Object.assign(document.createElement(kind), { className, innerHTML });

function drawVerdictBar(element, counts) {
  counts.forEach((count, index) => Object.assign(element.children[index].style, { flexGrow: count, display: count ? "" : "none" }));
}

/** The whole gate's verdicts for each value of one tag. */
class TagChart {
  constructor(choose) {
    this.element = create("section", "by-tag", TAG_CHART);
    [this.name, this.menu, this.list, this.note] = this.element.querySelectorAll("span, select, ul, .note");
    this.menu.onchange = () => choose(this.menu.value);
  }

  load({ tags, tag }) {
    this.tag = tag;
    this.element.hidden = !tag;
    if (!tag) return;
    this.menu.replaceChildren(...tags.map(({ name }) => new Option(name, name, false, name === tag.name)));
    this.menu.hidden = tags.length === 1;
    setText(this.name, this.menu.hidden ? tag.name : "");
    const rows = Math.min(tag.values.length, MOST_TAG_VALUES);
    this.list.replaceChildren(...Array.from({ length: rows }, () => create("li", "", TAG_ROW)));
    this.ranked = this.list.classList.toggle("ranked", tag.values.length > rows);
    const some = this.ranked ? `The lowest ${rows} of ${whole(tag.values.length)} values are shown.` : "";
    setText(this.note, rows ? some : "This tag has too many values to chart.");
  }

  /** While all values fit they keep their places, so that the eye can follow one through a drag. */
  draw(tally) {
    if (tally.tag !== this.tag) this.load(tally);
    const values = tally.byTag();
    if (this.ranked) values.sort((one, other) => one.rate - other.rate);
    const shown = values.slice(0, MOST_TAG_VALUES);
    const widest = whole(Math.max(0, ...shown.map(({ total }) => total))).length;
    this.list.style.setProperty("--counts", `${2 * widest + 3}ch`);
    shown.forEach(({ value, counts, total, rate }, index) => {
      const [name, bar, share, of] = this.list.children[index].children;
      setText(name, value);
      drawVerdictBar(bar, counts);
      setText(share, percent(rate));
      setText(of, `${whole(counts[PASS])} of ${whole(total)}`);
    });
  }
}

/** Each metric's own pass rate at every step of its slider, with a dot where the slider stands. */
class CurveChart {
  constructor() {
    this.element = create("section", "curves", CURVE_CHART);
    const [area, svg, list, note] = this.element.querySelectorAll(".area, svg, ul, .note");
    this.note = note;
    this.series = Array.from({ length: MOST_CURVES }, (_, color) => {
      const line = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
      const parts = { line, dot: area.appendChild(create("i", "dot")), key: list.appendChild(create("li", "", CURVE_KEY)) };
      for (const part of Object.values(parts)) part.classList.add(`series-${color}`);
      return parts;
    });
  }

  /** The metrics with a threshold, or all if none has one. Among too many, the one that moved last has a place. */
  draw(rows, moved) {
    const judging = rows.filter((row) => effectiveThreshold(row.tally.rule) !== null);
    const wanted = judging.length ? judging : rows;
    const shown = wanted.slice(0, MOST_CURVES);
    if (wanted.indexOf(moved) >= MOST_CURVES) shown[MOST_CURVES - 1] = moved;
    // A metric keeps its colour if there are enough to go round.
    const places = rows.length > MOST_CURVES ? shown : rows.map((row) => shown.includes(row) && row);
    this.series.forEach((series, color) => this.drawSeries(series, places[color]));
    const some = wanted.length > shown.length ? ` ${shown.length} of ${wanted.length} metrics are shown.` : "";
    setText(this.note, `Each metric alone${judging.length ? "; the dot is its slider" : ""}.${some}`);
  }

  drawSeries(series, row) {
    const { line, dot, key } = series;
    const curve = row ? row.tally.curve : null;
    const point = row ? row.tally.point : null;
    if (curve !== series.curve) {
      const steps = curve?.map((rate, step) => `V${100 - 100 * rate}H${step}`);
      line.setAttribute("d", curve ? `M0 ${100 - 100 * curve[0]}${steps.join("")}` : "");
      series.curve = curve;
    }
    key.hidden = !row;
    dot.hidden = !point;
    setText(key.children[1], row ? row.metric.name : "");
    setText(key.children[2], point ? percent(point.rate) : "");
    if (point) Object.assign(dot.style, { left: `${100 * point.threshold}%`, bottom: `${100 * point.rate}%` });
  }
}
