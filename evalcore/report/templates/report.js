// Mounts the board in the report, on scores that are packed into the page itself.

(async () => {
  const { scores, layout, policy, passed } = JSON.parse(document.getElementById("board-data").textContent);
  const text = atob(scores);
  const packed = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const words = { pinName: "the decided policy", restoreText: "Back to the decision" };
  const board = new Board(document.querySelector(".board"), await new Response(unpacked).arrayBuffer(), layout, words);
  board.show(policy, { rules: policy.rules, passed });
})();
