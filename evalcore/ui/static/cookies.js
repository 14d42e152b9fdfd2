// This runs again whenever Streamlit redraws it. Each change is written once, so as not to undo a later one in another tab.
(cookies) => {
  const written = (window.evalcoreCookies ??= {});
  for (const [name, cookie] of Object.entries(cookies)) {
    if (written[name] !== cookie) document.cookie = written[name] = cookie;
  }
}
