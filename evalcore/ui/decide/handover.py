"""What leaves the app: the report, the policy file, and the thresholds for other tools."""

import re

import streamlit as st

from evalcore.analysis.gate import Check
from evalcore.errors import InputError
from evalcore.policy.decision import parse_policy, policy_text
from evalcore.report.other_tools import deepeval_text, promptfoo_text
from evalcore.ui import session
from evalcore.ui.elements import plain
from evalcore.ui.internals import download_button

CODE_HEIGHT = 300


def show_handover(check: Check) -> None:
    st.subheader("Show it and enforce it", anchor=False)
    report, policy = st.columns(2, gap="large")
    with report.container(border=True):
        if session.may_download():
            _show_report(check)
        else:
            st.write("The host can download the report and the policy file.")
    if session.is_owner():
        with report.container(border=True):
            _show_policy_upload()
    with policy.container(border=True):
        st.markdown("**The policy file**, for `evalcore check results.jsonl --policy policy.toml` in CI")
        text = policy_text(check.decision)
        ours, deepeval, promptfoo = st.tabs(["policy.toml", "DeepEval", "promptfoo"])
        ours.code(text, "toml", height=CODE_HEIGHT)
        deepeval.code(deepeval_text(check.decision), "python", height=CODE_HEIGHT)
        promptfoo.code(promptfoo_text(check.decision), "yaml", height=CODE_HEIGHT)
        if session.may_download():
            download_button("Download the policy", text, "policy.toml", icon=":material/download:")


def _show_report(check: Check) -> None:
    st.markdown("**The report**")
    st.caption("One HTML file to mail: the decision, its evidence, examples, and sliders that work offline.")
    no_texts = st.checkbox("Leave out all case texts", help="Scores, labels and tags with few values stay.")

    def build() -> str:
        from evalcore.report.page import report_html

        return str(report_html(check, texts=not no_texts))

    name = re.sub(r"\W+", "-", f"{check.run.name} report", flags=re.ASCII).strip("-").lower()
    download_button(
        "Download the report",
        build,
        f"{name}.html",
        "text/html",
        icon=":material/download:",
    )


def _load_upload() -> None:
    session.require_owner()
    st.session_state["policy fault"] = ""
    if (upload := st.session_state["policy upload"]) is not None:
        try:
            session.adopt(parse_policy(upload.getvalue(), upload.name))
        except InputError as error:
            st.session_state["policy fault"] = str(error)
        else:
            st.toast("The policy is loaded.", icon=":material/check:")


def _show_policy_upload() -> None:
    upload = st.file_uploader(
        "Load a policy file", key="policy upload", on_change=_load_upload, max_upload_size=1
    )
    if upload and (fault := st.session_state.get("policy fault")):
        st.error(plain(fault))
