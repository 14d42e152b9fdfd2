// Mounts the board in the report, on scores that are packed into the page itself.

// Not every browser lets a style sheet show a closed fold, and a printed report must be whole.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll(".fold:not([open])");
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
});

(async () => {
  const { scores, layout, policy, passed } = JSON.parse(document.getElementById("board-data").textContent);
  const words = { plain: true, pinName: "the decided policy", restoreText: "Back to the decision" };
  const board = new Board(document.querySelector(".board"), await unpackScores(scores), layout, words);
  board.show(policy, { rules: policy.rules, passed });
})();
