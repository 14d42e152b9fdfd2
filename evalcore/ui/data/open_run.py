"""The open run: its exports, and where its file's verdicts differ from the recomputed ones."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from evalcore.exporters import export_bytes
from evalcore.importers.recorded import difference, differing_rows
from evalcore.ui import session
from evalcore.ui.cases import current_page, show_pages
from evalcore.ui.elements import plain
from evalcore.ui.internals import download_button
from evalcore.wording import counted, shortened

_FORMATS = {"CSV": ".csv", "JSON Lines": ".jsonl"}


def show_export() -> None:
    run, policy = session.run(), session.policy()
    st.subheader(f"Export {plain(run.name)}", anchor=False)
    st.write(f"Every case, with its verdicts under the current policy: {session.verdicts().counts}.")
    with st.container(horizontal=True):
        for label, extension in _FORMATS.items():
            make = partial(export_bytes, run, policy, extension)
            download_button(label, make, run.name + extension, icon=":material/download:")
        # Excel can refuse a run, and only a file that is made here can have its refusal shown.
        if st.button("Excel", icon=":material/table_view:"):
            with st.spinner("Writing the workbook"):
                workbook = export_bytes(run, policy, ".xlsx")
            download_button(
                "Download the workbook",
                workbook,
                f"{run.name}.xlsx",
                type="primary",
                icon=":material/download:",
            )


def show_recorded() -> None:
    run = session.run()
    if all(metric.recorded is None for metric in run.metrics.values()):
        return
    differing = [differing_rows(metric) for metric in run.metrics.values()]
    rows = np.concatenate(differing)
    if not len(rows):
        st.subheader(f"The verdicts recorded with {plain(run.name)} hold", anchor=False)
        st.write("At the file's own thresholds, each score gives the verdict that was recorded with it.")
        return
    st.subheader(f"The file's verdict differs on {counted(len(rows), 'result')}", anchor=False)
    st.write(f"In {plain(run.name)}, at the file's own thresholds, wherever the sliders are now.")
    metrics = np.repeat(list(run.metrics), [len(found) for found in differing])
    page = np.argsort(rows, kind="stable")[current_page(len(rows), "differences")]
    lines = []
    for row, name, record in zip(rows[page], metrics[page].tolist(), run.texts.page(rows[page]), strict=True):
        found = difference(run.metrics[name], row)
        said = shortened(record.get(f"error.{name}") or record.get(f"reason.{name}", ""), 200)
        lines.append(map(plain, [run.ids.iloc[row], name, found.recorded, found.recomputed, found.why, said]))
    headings = ["Case", "Metric", "Recorded", "Recomputed", "Why", "What the check said"]
    st.table(pd.DataFrame(map(list, lines), columns=headings), hide_index=True, border="horizontal")
    show_pages(len(rows), "differences")
