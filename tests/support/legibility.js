// The texts on a page that cannot be read whole: cut by their box, off the screen, hidden by Vega, or on each other.
() => {
  const faults = [];
  const inside = (root) =>
    [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? inside(each.shadowRoot) : [])]);
  const main = document.querySelector('[data-testid="stMain"]');
  // The board has tests of its own, and a list of cases shows only how each answer starts.
  const exempt = '.board, .detail, svg, style, [data-testid="stIconMaterial"], [aria-hidden="true"], [aria-live]';
  for (const each of inside(main)) {
    const text = each.matches("input") ? each.value : each.textContent.trim();
    const box = each.getBoundingClientRect();
    if (!text || box.width < 3 || each.closest(exempt) || !each.checkVisibility({ opacityProperty: true })) continue;
    if (each.querySelector('[data-testid="stElementContainer"]')) continue;
    const { overflowX, overflowY } = getComputedStyle(each);
    const tooWide = overflowX !== "visible" && each.scrollWidth > each.clientWidth + 1;
    const tooHigh = overflowY === "hidden" && each.scrollHeight > each.clientHeight + 4;
    if (tooWide || tooHigh) faults.push(`cut: ${text}`);
    if (box.right > innerWidth + 1) faults.push(`off the screen: ${text}`);
  }
  for (const chart of main.querySelectorAll(".stVegaLiteChart svg")) {
    const frame = chart.getBoundingClientRect();
    for (const label of chart.querySelectorAll("text")) {
      const box = label.getBoundingClientRect();
      const out = Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom);
      if (box.width && out > 3) faults.push(`outside its chart: ${label.textContent}`);
    }
    for (const axis of chart.querySelectorAll(".role-axis-label")) {
      const labels = [...axis.querySelectorAll("text")];
      if (labels.every((label) => /^[-−+\d.,%]+$/.test(label.textContent))) continue;
      labels.forEach((label, at) => {
        if (label.getAttribute("opacity") === "0") faults.push(`dropped: ${label.textContent}`);
        if (!at || label.getAttribute("transform").includes("rotate")) return;
        const [a, b] = [label, labels[at - 1]].map((each) => each.getBoundingClientRect());
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (across > 0 && down > 2) faults.push(`on its neighbour: ${label.textContent}`);
      });
    }
  }
  return faults;
}
