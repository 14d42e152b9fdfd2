// Streamlit's shortcuts rest while a text box has the focus. N enters the note; Enter or Escape leaves a box.
export default function () {
  const onKey = (event) => {
    if (event.target.matches('[data-testid="stTextInput"] input')) {
      if (event.key === "Enter" || event.key === "Escape") setTimeout(() => event.target.blur());
      return;
    }
    const typing = event.target.matches("input:not([type=radio], [type=checkbox]), textarea");
    if (event.key.toLowerCase() === "n" && !typing && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      document.querySelector(".st-key-label-note input")?.focus();
    }
  };
  document.addEventListener("keydown", onKey, true);
  return () => document.removeEventListener("keydown", onKey, true);
}
