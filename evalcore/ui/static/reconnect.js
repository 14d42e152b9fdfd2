// A restarted server ignores the controls in a fragment until the whole page has run, and Streamlit does not
// always ask for that when it reconnects. A press on Label would then be lost without a word.
if (!window.evalcoreRerunsOnReconnect) {
  window.evalcoreRerunsOnReconnect = true;
  const OWN_RERUN_SHOWS_WITHIN_MS = 500;
  const app = document.querySelector("[data-test-connection-state]");
  new MutationObserver(async () => {
    if (app.dataset.testConnectionState !== "CONNECTED") return;
    do await new Promise((resume) => setTimeout(resume, OWN_RERUN_SHOWS_WITHIN_MS));
    while (app.dataset.testScriptState !== "notRunning");
    document.querySelector(".st-key-refresh button")?.click();
  }).observe(app, { attributeFilter: ["data-test-connection-state"] });
}
