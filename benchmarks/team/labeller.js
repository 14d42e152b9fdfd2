// Labels `count` cases in this page, reading each for a while. Gives what was said, and how long each next case took.
async ({ count, seconds, seed }) => {
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const shown = () => document.querySelector(".ec-case header strong")?.textContent;
  const done = [];
  for (let turn = 0; turn < count; turn++) {
    await new Promise((resume) => setTimeout(resume, seconds * 1000 * (0.5 + random())));
    const [id, verdict] = [shown(), random() < 0.7 ? "pass" : "fail"];
    const start = performance.now();
    const next = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!shown() || shown() === id) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(resolve));
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
      setTimeout(resolve, 30000); // A press that was lost shows as a lost label.
    });
    document.querySelector(`[class*="st-key-${verdict}-"] button`).click();
    await next;
    done.push({ id, verdict, ms: performance.now() - start });
  }
  return done;
}
