// Until a rerun ends, a download button still offers the old file. The click itself can start one, by taking the
// focus from a box that was typed in. So a click is held until the page is current, and then passed on.
if (!window.evalcoreHoldsDownloads) {
  window.evalcoreHoldsDownloads = true;
  const hold = async (event) => {
    const button = event.isTrusted && streamlit.downloadButton(event.target);
    if (!button) return;
    event.stopPropagation();
    await streamlit.idle();
    button.click();
    await streamlit.idle(() => button.isConnected && button.disabled);
    // Streamlit does not say why a file could not be made. A rerun finds out, as when its run was deleted.
    if (streamlit.downloadFailed()) streamlit.rerun();
  };
  document.addEventListener("click", hold, true);
}
