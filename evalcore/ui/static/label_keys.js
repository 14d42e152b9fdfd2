// Streamlit's shortcuts rest while a text box has the focus. N enters the note; Enter or Escape leaves a box.
function onKey(event) {
  if (event.target.matches("input:is([type=text], [type=number], [type=search]):not([role=combobox])")) {
    if (event.key === "Enter" || event.key === "Escape") setTimeout(() => event.target.blur());
    return;
  }
  const typing = event.target.matches("input:not([type=radio], [type=checkbox]), textarea");
  if (event.key.toLowerCase() === "n" && !typing && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    document.querySelector(".st-key-label-note input")?.focus();
  }
}

let shownRow;

export default function ({ data, parentElement }) {
  // Whoever read to the end of one case must start the next from its top.
  if (data.row !== shownRow) for (let box = parentElement; box; box = box.parentNode ?? box.host) box.scrollTo?.(0, 0);
  shownRow = data.row;
  document.addEventListener("keydown", onKey, true);
  return () => document.removeEventListener("keydown", onKey, true);
}
