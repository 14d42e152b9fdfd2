// The recommendation is worked out after the board is drawn, so it comes by a component of its own, which shows nothing.

export default function ({ data, setTriggerValue }) {
  const tune = (window.evalcoreTune ??= {});
  tune.advice = { ...data, press: () => setTriggerValue("pressed", true) };
  tune.drawAdvice?.();
}
