// Sets `window.rerunAsked` from when the page asks Streamlit for a rerun until that rerun has ended.
// The page itself shows a rerun only once the server has begun it, which is too late for a test to go by.
(() => {
  const [RERUN_SCRIPT, NEW_SESSION, SCRIPT_FINISHED] = [11, 4, 6]; // Fields of BackMsg and ForwardMsg.
  const FINISHED_EARLY_FOR_RERUN = 2;

  /** A protobuf message's fields by number: a whole number's value, or anything else's length. */
  function fields(bytes) {
    let at = 0;
    const varint = () => (bytes[at] & 127) + (bytes[at++] & 128 ? 128 * varint() : 0);
    const found = {};
    while (at < bytes.length) {
      const [key, value] = [varint(), varint()];
      found[key >> 3] = value;
      if ((key & 7) === 2) at += value;
    }
    return found;
  }

  let begun = false;
  function hear({ data }) {
    const message = fields(new Uint8Array(data));
    if (NEW_SESSION in message) begun = true;
    if (begun && (message[SCRIPT_FINISHED] ?? FINISHED_EARLY_FOR_RERUN) !== FINISHED_EARLY_FOR_RERUN) window.rerunAsked = false;
  }

  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (data) {
    if (this.url.includes("_stcore/stream") && RERUN_SCRIPT in fields(data)) {
      window.rerunAsked = true;
      begun = false;
      this.addEventListener("message", hear);
    }
    send.call(this, data);
  };
})();
