// A restarted server ignores the controls in a fragment until the whole page has run, and Streamlit does not
// always ask for that when it reconnects. A press on Label would then be lost without a word.
if (!window.evalcoreRerunsOnReconnect) {
  window.evalcoreRerunsOnReconnect = true;
  streamlit.onReconnect(async () => {
    await streamlit.idle();
    streamlit.rerun();
    await streamlit.idle();
    document.dispatchEvent(new Event("evalcore:reconnected"));
  });
}
