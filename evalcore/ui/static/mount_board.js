// Joins the board to Streamlit, which calls this on every rerun with Python's view of the policy.

const mounts = new WeakMap();

async function openBoard(element, mount) {
  const { address, layout } = mount.data;
  const reply = await fetch(address);
  if (!reply.ok) throw new Error(reply.statusText);
  const buffer = await reply.arrayBuffer();
  if (mount.address !== address) return;
  if (mount.board) return mount.board.load(buffer, layout);
  const onCommit = (rules, { pin, ...request } = {}) => {
    // Streamlit keeps only the last of several quick edits, so each repeats a pin that Python has yet to hear of.
    if (pin) mount.pin = rules;
    mount.sent = Math.random();
    mount.send("edit", { id: mount.sent, rules, pin: mount.pin, ...request });
  };
  const words = { pinName: "the pinned policy", restoreText: "Back to the pin" };
  mount.board = element.board = new Board(element, buffer, layout, { ...words, onCommit });
  mount.board.show(mount.data.policy, mount.data.pinned);
}

export default function ({ data, parentElement, setStateValue }) {
  const element = parentElement.querySelector(".board");
  const mount = mounts.get(element) ?? mounts.set(element, { sent: null, pin: null }).get(element);
  Object.assign(mount, { data, send: setStateValue });
  element.classList.toggle("presenting", data.presenting);
  const ink = getComputedStyle(element).color.match(/\d+/g);
  element.style.colorScheme = ink?.[1] > 128 ? "dark" : "light";
  if (mount.address !== data.address) {
    mount.address = data.address;
    openBoard(element, mount).catch(() => {
      if (mount.address !== data.address) return;
      mount.address = mount.board = mount.sent = mount.pin = null;
      element.textContent = "The scores could not be fetched. Reload the page.";
    });
  }
  // An answer to an earlier edit must not pull the thumb back from under the user's hand.
  if (data.heard === mount.sent) mount.sent = mount.pin = null;
  if (mount.board && !mount.board.held && mount.sent === null) mount.board.show(data.policy, data.pinned);
}
