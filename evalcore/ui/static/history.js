// Streamlit adds a history entry whenever the address changes. A new threshold is not a new place to go back to.
if (!history.pushState.quiet) {
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) =>
    new URL(address, location).pathname === location.pathname ? history.replaceState(state, title, address) : push(state, title, address);
  history.pushState.quiet = true;
}
