// Reruns its fragment every few seconds, but never during another rerun.
export default function ({ data, parentElement, setTriggerValue }) {
  const wait = (ms) => (parentElement.timer = setTimeout(tick, ms));
  const tick = () => {
    if (streamlit.isBusy() || streamlit.isOffline()) return wait(200);
    setTriggerValue("tick", true);
    wait(data.seconds * 1000);
  };
  clearTimeout(parentElement.timer);
  wait(data.seconds * 1000);
  return () => clearTimeout(parentElement.timer);
}
