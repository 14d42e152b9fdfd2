// Reruns its fragment every few seconds, but never during another rerun.
export default function ({ data, parentElement, setTriggerValue }) {
  const isIdle = () => document.querySelector('[data-test-script-state="notRunning"][data-test-connection-state="CONNECTED"]');
  const wait = (ms) => (parentElement.timer = setTimeout(tick, ms));
  const tick = () => {
    if (!isIdle()) return wait(200);
    setTriggerValue("tick", true);
    wait(data.seconds * 1000);
  };
  clearTimeout(parentElement.timer);
  wait(data.seconds * 1000);
  return () => clearTimeout(parentElement.timer);
}
