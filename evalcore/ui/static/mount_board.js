// Joins the board to Streamlit, which calls this on every rerun with Python's view of the policy.

const mounts = new WeakMap();
const tune = (window.evalcoreTune ??= {}); // Shared with board_advice.js.

const TUNING = { plain: false, pinName: "the pinned policy", restoreText: "Back to the pin" };
const PRESENTING = { plain: true, pinName: "the start", restoreText: "Back to the start" };
const AT_REST = "Drag a slider to see what passes.";

const ADVICE = `
  <div class="title">Recommendation</div>
  <div class="text"><strong></strong> <span></span></div>
  <div class="choices"><button type="button" class="primary"></button><span class="done pass-text">✓ The sliders are set to this</span><button type="button" class="why"></button></div>`;

/** The card has one size from the start, so that nothing moves when the recommendation arrives. */
function drawAdvice({ card, board, data }) {
  if (!board) return;
  const advice = tune.advice?.board === data.key ? tune.advice : { detail: "Reading the labels…" };
  const done = advice.applied?.length === board.rows.length && sameRules(advice.applied, board.tally.rules);
  const [finding, detail, button, mark, why] = card.querySelectorAll("strong, .text span, .choices > *");
  setText(finding, advice.finding ?? "");
  setText(detail, advice.detail);
  setText(button, advice.button ?? "");
  setText(why, advice.link ?? "");
  Object.assign(button, { hidden: done || !advice.button, onclick: advice.press });
  mark.hidden = !done;
  why.hidden = !advice.link;
  why.onclick = openDetails;
}

function openDetails() {
  const fold = document.querySelector(".st-key-advice");
  fold?.querySelector("details:not([open]) > summary")?.click();
  fold?.scrollIntoView({ block: "center", behavior: "smooth" });
}

function sendEdit(mount, edit) {
  mount.unheard = { ...edit, id: Math.random() };
  mount.send("edit", mount.unheard);
}

/** A server that was away has missed the last edit, and a restarted one takes it for a default and not for a change. */
const sendAgain = (mount) => mount.unheard && sendEdit(mount, mount.unheard);

function update(mount) {
  const { board, data } = mount;
  // An answer to an earlier edit must not pull the thumb back from under the user's hand.
  if (!board.held && !mount.unheard) board.show(data.policy, data.pinned);
  mount.card.hidden = !data.advised;
  if (mount.presenting !== data.presenting) {
    mount.presenting = data.presenting;
    // Settled once, so that no row leaves while someone is presenting.
    const unused = board.rows.map((row) => effectiveThreshold(row.tally.rule) === null);
    board.rows.forEach((row, index) => row.element.classList.toggle("unused", unused[index] && unused.includes(false)));
    board.configure(data.presenting ? PRESENTING : TUNING);
  }
  drawAdvice(mount);
}

async function openBoard(element, mount) {
  const { address, layout, view } = mount.data;
  const reply = await fetch(address);
  if (!reply.ok) throw new Error(reply.statusText);
  const buffer = await reply.arrayBuffer();
  if (mount.address !== address) return;
  if (mount.board) return mount.board.load(buffer, layout);
  // Streamlit keeps only the last of several quick edits, so each repeats a pin that Python has yet to hear of.
  const onCommit = (rules, { pin, ...request } = {}) => sendEdit(mount, { rules, pin: pin ? rules : mount.unheard?.pin ?? null, ...request });
  const onView = (chosen) => mount.send("view", chosen);
  mount.board = element.board = new Board(element, buffer, layout, { ...TUNING, ...view, restText: AT_REST, onCommit, onView });
  mount.card = create("div", "advice", ADVICE);
  mount.presenting = null;
  mount.board.part(".margin").prepend(mount.card);
  element.oninput = () => drawAdvice(mount);
  update(mount);
}

if (!tune.listening) document.addEventListener("evalcore:reconnected", () => tune.sendAgain?.());
tune.listening = true;

export default function ({ data, parentElement, setStateValue }) {
  const element = parentElement.querySelector(".board");
  const mount = mounts.get(element) ?? mounts.set(element, { unheard: null }).get(element);
  const restarted = mount.data && mount.data.visit !== data.visit;
  Object.assign(mount, { data, send: setStateValue });
  Object.assign(tune, { drawAdvice: () => drawAdvice(mount), sendAgain: () => element.isConnected && sendAgain(mount) });
  element.classList.toggle("presenting", data.presenting);
  const ink = getComputedStyle(element).color.match(/\d+/g);
  element.style.colorScheme = ink?.[1] > 128 ? "dark" : "light";
  if (mount.address !== data.address) {
    mount.address = data.address;
    openBoard(element, mount).catch(() => {
      if (mount.address !== data.address) return;
      mount.address = mount.board = mount.unheard = null;
      element.textContent = "The scores could not be fetched. Reload the page.";
    });
  }
  if (data.heard === mount.unheard?.id) mount.unheard = null;
  if (restarted) sendAgain(mount);
  if (mount.board) update(mount);
}
