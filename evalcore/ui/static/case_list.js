// A page of cases as a list box: a click or the arrow keys choose one. Texts are only ever set as text.

const FIELDS = ["verdict", "title", "scores", "was", "detail", "note"];

/** The chosen case is beside the list or below it. Either way it may be out of sight. */
function bringIntoView(list) {
  const host = list.getRootNode().host ?? list;
  const opened = [...document.querySelectorAll('[class*="st-key-opened-"]')].find(
    (place) => host.compareDocumentPosition(place) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  if (!opened) return;
  const { top, bottom, height } = opened.getBoundingClientRect();
  const seen = Math.min(bottom, innerHeight) - Math.max(top, 0);
  if (seen < Math.min(height, innerHeight) / 2) opened.scrollIntoView({ block: "start" });
}

export default function ({ data, parentElement, setStateValue }) {
  const list = parentElement.querySelector(".cases");
  const mark = (row) =>
    [...list.children].forEach((option, index) => {
      const chosen = data.items[index].row === row;
      option.setAttribute("aria-selected", chosen);
      option.tabIndex = chosen ? 0 : -1;
    });
  const choose = (index) => {
    if (!data.items[index]) return;
    mark(data.items[index].row);
    list.children[index].focus();
    setStateValue("row", data.items[index].row);
  };
  while (list.children.length > data.items.length) list.lastElementChild.remove();
  data.items.forEach((item, index) => {
    const option = list.children[index] ?? list.appendChild(document.createElement("div"));
    option.setAttribute("role", "option");
    option.className = item.state;
    option.replaceChildren(
      ...FIELDS.map((field) => Object.assign(document.createElement("span"), { className: field, textContent: item[field] })),
    );
    option.onclick = () => (choose(index), bringIntoView(list));
    option.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) event.preventDefault(), choose(index + step);
    };
  });
  mark(data.chosen);
}
