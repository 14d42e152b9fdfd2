"""The screens, and moving between them."""

from importlib import import_module

import streamlit as st

from evalcore.ui import session
from evalcore.ui.invitation import Role
from evalcore.ui.sample import save_sample

# In the order of the work, which is that of the top bar.
ICONS = {
    "try": "science",
    "data": "database",
    "score": "play_circle",
    "tune": "tune",
    "label": "checklist",
    "compare": "compare_arrows",
    "decide": "gavel",
    "case": "article",
    "rubric": "edit_note",
}
HOME = "tune"
PACKAGES = {"try": "try_answer"}  # Any other has its screen's name. This one's is a keyword.
SCREENS = {
    Role.OWNER: tuple(ICONS),
    Role.GUEST: ("try", "tune", "label", "compare", "decide", "case"),
    Role.VISITOR: ("try", "tune", "compare", "decide", "case"),
}
REACHED_BY_A_LINK = ("case", "rubric")
FOR_A_MEETING = ("tune", "compare", "case")


def page(name: str) -> st.Page:
    """For `st.page_link`."""

    def show() -> None:
        import_module(f"evalcore.ui.{PACKAGES.get(name, name)}").show()

    return st.Page(
        show,
        title=name.title(),
        icon=f":material/{ICONS[name]}:",
        url_path=name,
        default=name == HOME,
        visibility="hidden" if name in REACHED_BY_A_LINK else "visible",
    )


def pages(role: Role) -> list[st.Page]:
    """A screen that is left out here cannot be reached by its address either."""
    names = FOR_A_MEETING if session.presenting() else SCREENS[role]
    return [page(name) for name in names]


def go_to(name: str) -> None:
    """Not from a callback."""
    st.switch_page(page(name))


def show_no_run() -> None:
    st.header("No run is open yet", anchor=False)
    st.write("Bring results that you already have, score some cases, or look around the sample first.")
    with st.container(horizontal=True):
        if session.is_owner():
            _offer_runs()
        if st.button("Try one answer", icon=f":material/{ICONS['try']}:"):
            go_to("try")


def _offer_runs() -> None:
    if st.button("Import results", type="primary", icon=":material/upload:"):
        go_to("data")
    if st.button("Score cases", icon=":material/play_circle:"):
        go_to("score")
    st.button("Open the sample", on_click=lambda: session.open_run(save_sample(even_if_deleted=True)[0]))
