// All that our scripts know of Streamlit's page. Its attributes are private, and may be renamed or get other values.
// So each question asks for a known sign of trouble, and without one the answer lets the user go on.
const streamlit = {
  CONNECTION: "data-test-connection-state",
  // A rerun shows in the page within this time.
  RERUN_SHOWS_WITHIN_MS: 300,

  says: (attribute, values) => values.some((value) => document.querySelector(`[${attribute}="${value}"]`)),
  isBusy: () => streamlit.says("data-test-script-state", ["initial", "running", "rerunRequested", "stopRequested"]),
  isOffline: () => streamlit.says(streamlit.CONNECTION, ["INITIAL", "CONNECTING", "PINGING_SERVER", "DISCONNECTED_FOREVER"]),
  downloadButton: (target) => target.closest('[data-testid="stDownloadButton"] button'),
  downloadFailed: () => Boolean(document.querySelector('[data-testid="stDownloadButtonError"]')),
  rerun: () => document.querySelector(".st-key-refresh button")?.click(),

  /** Waits for a rerun that is about to start, and then for as long as `isWaiting` holds. */
  async idle(isWaiting = streamlit.isBusy) {
    do await new Promise((resume) => setTimeout(resume, streamlit.RERUN_SHOWS_WITHIN_MS));
    while (isWaiting());
  },

  onReconnect(callback) {
    const observer = new MutationObserver(() => streamlit.isOffline() || callback());
    observer.observe(document.body, { subtree: true, attributeFilter: [streamlit.CONNECTION] });
  },
};
