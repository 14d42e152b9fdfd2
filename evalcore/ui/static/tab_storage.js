// Keeps Python's text in the tab's session storage. When Python asks, it first gets what was there before.
const NAME = "evalcore";

export default function ({ data: { text, question }, setTriggerValue }) {
  try {
    if (question !== window.evalcoreAsked?.question) {
      const held = question && sessionStorage.getItem(NAME);
      window.evalcoreAsked = { question, held: held === text ? null : held };
    }
    if (window.evalcoreAsked.held) setTriggerValue("held", window.evalcoreAsked.held);
    else sessionStorage.setItem(NAME, text);
  } catch {
    // A browser can refuse storage. The address still has the open run.
  }
}
