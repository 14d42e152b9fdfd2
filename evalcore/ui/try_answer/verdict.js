// A rule's name and verdict, with a slider for a threshold. Python gives the verdict at each of its steps.

const MARKUP = `<div class="try-verdict" role="group">
  <strong></strong><output class="try-threshold"></output><span class="ec-verdict" role="status"></span>
  <div class="try-slider" hidden><i title="The score">score</i>
    <input type="range" min="0" max="1" step="0.01" aria-label="Threshold"></div>
</div>`;

export default function ({ data, parentElement, setStateValue }) {
  if (!parentElement.querySelector(".try-verdict")) parentElement.insertAdjacentHTML("beforeend", MARKUP);
  const root = parentElement.querySelector(".try-verdict");
  const [title, number, chip, mark, input] = root.querySelectorAll("strong, output, span, i, input");
  const show = (verdict) => {
    chip.textContent = verdict[0].toUpperCase() + verdict.slice(1);
    chip.className = `ec-verdict ec-${verdict.replace("no verdict", "unscored")}`;
  };
  root.ariaLabel = title.textContent = data.title;
  if (!data.slider) return show(data.verdict);

  const { threshold, score, verdicts } = data.slider;
  const draw = () => {
    number.textContent = input.valueAsNumber.toFixed(2);
    show(verdicts[Math.round(input.valueAsNumber * (verdicts.length - 1))]);
  };
  // An answer to an earlier move must not pull the thumb back from under the user's hand.
  if (!root.moved) input.value = threshold;
  input.oninput = () => ((root.moved = true), draw());
  input.onchange = () => setStateValue("threshold", input.valueAsNumber);
  input.parentElement.hidden = false;
  mark.hidden = score === null;
  root.style.setProperty("--score", score);
  draw();
}
