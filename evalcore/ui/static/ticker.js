// Reruns its fragment every few seconds, but never during another rerun.
// Nor just after a click or Enter, whose rerun does not show yet: if that opens another screen, a tick blanks it.
const QUIET_MS = 1500;

export default function ({ data, parentElement, setTriggerValue }) {
  let acted = -Infinity;
  const note = ({ type, key }) => (type === "click" || key === "Enter") && (acted = performance.now());
  const wait = (ms) => (parentElement.timer = setTimeout(tick, ms));
  const tick = () => {
    if (streamlit.isBusy() || streamlit.isOffline() || performance.now() - acted < QUIET_MS) return wait(200);
    setTriggerValue("tick", true);
    wait(data.seconds * 1000);
  };
  const stop = () => {
    clearTimeout(parentElement.timer);
    parentElement.listening?.abort();
  };
  stop();
  const { signal } = (parentElement.listening = new AbortController());
  for (const type of ["click", "keydown"]) addEventListener(type, note, { capture: true, signal });
  wait(data.seconds * 1000);
  return stop;
}
