"""The saved runs over time, under the current policy. Clicking two of them compares them."""

from dataclasses import replace
from functools import lru_cache, partial

import streamlit as st

from evalcore.analysis.history import LATEST, History, history_of
from evalcore.analysis.timeline import Timeline, latest_entries
from evalcore.charts.history import PICKED, metric_history_chart, rate_history_chart
from evalcore.errors import EvalcoreError
from evalcore.policy.decision import Decision
from evalcore.run import Run
from evalcore.stats.trend import FEWEST_RUNS
from evalcore.store.runs import RunEntry, load_run
from evalcore.store.workspace import Workspace
from evalcore.ui import session
from evalcore.ui.cases import current_page, show_pages
from evalcore.ui.compare.choice import TWO_RUNS, run_key
from evalcore.ui.elements import STATUS_SIGNS, bullets, explained, plain, show_chart, show_warnings
from evalcore.ui.view import kept
from evalcore.wording import counted

FIRST_CLICK = "first run clicked"
CLICKS = "runs clicked"
HISTORIES_KEPT = 4
CHANGES_LISTED = 20
COLORED = str.maketrans(dict(zip("✓✕?", (f"{sign} " for sign in STATUS_SIGNS), strict=True)))


@st.cache_resource(show_spinner=False)
def _loaded(path: str) -> dict[RunEntry, Run | None]:
    """Apart from the cache of open runs, which holds only a few. None stands for a damaged run."""
    return {}


def _runs(workspace: Workspace, entries: list[RunEntry]) -> dict[Run, RunEntry]:
    loaded = _loaded(str(workspace.path))
    runs = {entry: loaded[entry] if entry in loaded else _load(workspace, entry) for entry in entries}
    if session.is_owner():  # Others see only some of the runs.
        for gone in set(loaded) - set(runs):
            loaded.pop(gone, None)
    loaded |= runs
    return {run: entry for entry, run in runs.items() if run is not None}


def _load(workspace: Workspace, entry: RunEntry) -> Run | None:
    try:
        return replace(load_run(workspace, entry.id), origin=entry.dated)
    except EvalcoreError:
        return None


_timeline = lru_cache(2)(Timeline)


@lru_cache(HISTORIES_KEPT)
def _history(runs: tuple[Run, ...], decision: Decision, warnings: tuple[str, ...]) -> History:
    return history_of(runs, decision, warnings, _timeline)


def show_history(pair: session.Pair) -> None:
    """Of the runs that share a metric with the open one."""
    metrics = set(map(str.casefold, session.run().metrics))
    entries, warnings = latest_entries(
        [entry for entry in session.runs() if metrics.intersection(map(str.casefold, entry.metrics))]
    )
    if len(entries) < 2:
        return
    title = f"History of {counted(len(entries), 'run')}"
    # On a projector it would push the comparison off the screen.
    is_open = len(entries) >= FEWEST_RUNS and not session.presenting()
    box = st.expander(title, is_open, icon=":material/timeline:", **kept(f"history {is_open}", is_open))
    if not box.open:
        return
    with box, explained():
        with st.spinner("Opening the runs"):
            runs = _runs(session.workspace(), entries)
            damaged = [
                f"Left out, as it is damaged: {entry.name}." for entry in {*entries} - {*runs.values()}
            ]
            decision = session.decision() or Decision(session.policy())
            history = _history(tuple(runs), decision, (*warnings, *damaged))
            headline = history.headline
        st.markdown(f"**{':orange[▼] ' if history.decline else ''}{plain(headline)}**")
        _show_charts(history, [runs[run] for run in history.runs], pair)
        show_warnings(history.warnings)
        _show_lists(history)


def _pick(entries: list[RunEntry], key: str) -> None:
    if not (picked := st.session_state[key]["selection"][PICKED]):
        return
    clicked = entries[int(picked[0]["position"])]
    first = st.session_state.pop(FIRST_CLICK, None)
    if first not in entries:
        st.session_state[FIRST_CLICK] = clicked
    elif first != clicked:
        base, new = sorted([first, clicked], key=entries.index)
        session.set_pair(session.Pair(TWO_RUNS, run_key(base), run_key(new)))
    st.session_state[CLICKS] = st.session_state.get(CLICKS, 0) + 1  # A new chart hears the same click again.


def _show_charts(history: History, entries: list[RunEntry], pair: session.Pair) -> None:
    positions = {run_key(entry): at for at, entry in enumerate(entries)}
    chosen = [positions.get(pair.base), positions.get(pair.new)] if pair.mode == TWO_RUNS else []
    hint = "Click two runs to compare them. Shaded: the likely range."
    hint += " The orange line is the decline." * bool(history.decline)
    if (first := st.session_state.get(FIRST_CLICK)) in entries:
        chosen = [entries.index(first)]
        hint = f"Now click the run to compare {first.name} with."
    st.caption(plain(f"To pass: {history.verdicts[-1].policy.summary}. {hint}"))
    rates, metrics = st.columns([3, 2], gap="large")
    key = f"history chart {st.session_state.get(CLICKS, 0)}"
    with rates:
        figure = rate_history_chart(history, chosen)
        on_select = partial(_pick, entries, key)
        show_chart(figure, "The pass rate of each run", key=key, on_select=on_select, selection_mode=PICKED)
    with metrics:
        show_chart(metric_history_chart(history), "Each metric in each run")


def _show_lists(history: History) -> None:
    if not session.presenting() and (flipping := len(history.flipping_rows)):
        with st.expander(history.flipping_title, type="compact", key="flipping"):
            table = history.flipping_table(current_page(flipping, "flipping cases"), input_length=90)
            shown = table.map(plain).assign(**{LATEST: table[LATEST].str.translate(COLORED)})
            st.table(shown, hide_index=True, border="horizontal")
            show_pages(flipping, "flipping cases")
    if changed := history.change_sentences:
        with st.expander(
            f"The judge, the rubric or the cases changed in {counted(len(changed), 'run')}", type="compact"
        ):
            st.markdown(bullets(changed[-CHANGES_LISTED:]))
            if len(changed) > CHANGES_LISTED:
                st.caption(f"These are the last {CHANGES_LISTED}. `evalcore history` lists all.")
