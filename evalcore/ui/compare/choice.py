"""What to compare, and under which policy."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import streamlit as st

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.pairing import Side
from evalcore.analysis.sides import compare_sides
from evalcore.calibration.judge_comparison import of_judges
from evalcore.errors import InputError
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from evalcore.store.decisions import in_force
from evalcore.store.keys import lacks_answer
from evalcore.ui import cache, session
from evalcore.ui.elements import plain

TWO_RUNS = "Two runs"
TWO_VALUES = "Two values of a tag"
TWO_METRICS = "Two metrics"
MOST_VALUES = 200
ON_TUNE = "the policy on Tune"
CARRIED_FROM = "carried from"
STATED = {"Go by the files": None, "The same": True, "Different": False}


@dataclass(frozen=True)
class Choice:
    base: Side
    new: Side
    base_id: int
    new_id: int
    metrics: dict[str, str] = field(default_factory=dict)
    same_answers: bool | None = None

    @property
    def of_two_metrics(self) -> bool:
        return self.base_id == self.new_id and bool(self.metrics)


def choose_sides() -> Choice | None:
    run = session.run()
    # A new judge's metrics may have other names, but its run has as many cases.
    entries = {
        entry.name: entry
        for entry in session.runs()
        if set(entry.metrics) & set(run.metrics) or (entry.metrics and entry.cases == len(run))
    }
    tags = [tag for tag in run.tags.columns if 1 < len(run.tag_codes(tag)) <= MOST_VALUES]
    tags.sort(key=lambda tag: tag != "system")
    offered = {TWO_RUNS: len(entries) > 1, TWO_VALUES: bool(tags), TWO_METRICS: len(run.scored_metrics) > 1}
    if not (modes := [mode for mode, possible in offered.items() if possible]):
        return None
    here = session.run_id()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        mode = modes[0]
        if len(modes) > 1:
            mode = st.segmented_control("Compare", modes, default=mode, required=True)
        if mode == TWO_METRICS:
            base, new = _choose_two(
                sorted(run.scored_metrics, key=lambda name: not session.policy().rule(name).gates), 1
            )
            whole = Side.whole(run)
            return Choice(replace(whole, name=base), replace(whole, name=new), here, here, {base: new})
        if mode == TWO_VALUES:
            tag = st.selectbox("Tag", tags, width=200)
            base, new = _choose_two(list(run.tag_codes(tag)), 1)
            choice = Choice(Side.tagged(run, tag, base), Side.tagged(run, tag, new), here, here)
        else:
            names = _choose_two(list(entries), max(list(entries).index(run.name), 1))
            before, after = (
                Side.whole(cache.labelled_run(session.workspace(), entries[name])) for name in names
            )
            choice = Choice(before, after, entries[names[0]].id, entries[names[1]].id)
        return replace(choice, metrics=_choose_counterparts(choice), same_answers=_ask_if_same(choice))


def _choose_two(names: list[str], new: int) -> tuple[str, str]:
    return st.selectbox("Base", names, new - 1, width=280), st.selectbox("New", names, new, width=280)


def _choose_counterparts(choice: Choice) -> dict[str, str]:
    before, after = (side.run.scored_metrics for side in (choice.base, choice.new))
    gone, come = (
        [name for name in ours if name.casefold() not in map(str.casefold, theirs)]
        for ours, theirs in ((before, after), (after, before))
    )
    if not come:
        return {}
    only = 0 if len(before) == len(after) == 1 else None
    chosen = {
        name: st.selectbox(plain(f"In place of {name}"), come, only, placeholder="Nothing", width=220)
        for name in gone
    }
    return {name: new for name, new in chosen.items() if new}


def _ask_if_same(choice: Choice) -> bool | None:
    if all(lacks_answer(side.run)[side.rows].mean() < 0.5 for side in (choice.base, choice.new)):
        return None
    about = "The answers' texts are missing. If the answers are the same, it is the judge that changed."
    key = f"same answers {choice.base.name} {choice.new.name}"
    return STATED[
        st.selectbox("Their answers", STATED, help=about, width=170, key=key, persist_state="session")
    ]


def compared(choice: Choice) -> tuple[Comparison, str]:
    """The comparison, and whose policy it is under."""
    on_tune = session.decision() or Decision(session.policy())
    if choice.of_two_metrics:
        return _under(choice, _of_one_metric(on_tune, choice.base.name)), ON_TUNE
    if choice.base_id == session.run_id() or _was_set_on_base(choice):
        return _under(choice, on_tune), ON_TUNE
    with suppress(InputError):  # It may not fit the base's metrics or scales.
        if not choice.metrics and not (comparison := _under(choice, on_tune)).same_answers:
            return comparison, ON_TUNE
    # Tune may hold the new judge's thresholds, which would not give the old judge's verdicts.
    own, source = _policy_of_base(choice)
    return _under(choice, own), source


def _was_set_on_base(choice: Choice) -> bool:
    if any(entry.id == choice.base_id for entry in session.tuned_with()):
        return True
    loaded = session.decision()
    return bool(loaded and loaded.stale_on(choice.new.run) and not loaded.stale_on(choice.base.run))


def _of_one_metric(decision: Decision, name: str) -> Decision:
    policy = decision.policy
    if not policy.rule(name).gates:
        raise InputError(f"{name} does not gate. Give it a threshold on Tune, or choose another base.")
    return replace(decision, policy=policy.without(policy.rules.keys() - {name}))


def _carried_from() -> dict[int, Decision]:
    earlier: dict[int, Decision] = st.session_state.setdefault(CARRIED_FROM, {})
    return earlier


def remember_carried_from(choice: Choice, decision: Decision) -> None:
    """Tune is about to show the carried policy, which must not be taken for the old judge's."""
    _carried_from()[choice.base_id] = decision


def _policy_of_base(choice: Choice) -> tuple[Decision, str]:
    name = choice.base.name
    if earlier := _carried_from().get(choice.base_id):
        return earlier, f"the policy that {name} had"
    if entry := in_force(session.logged_decisions(), choice.base_id):
        return entry.decision, f"the decision in force for {name}"
    return Decision(Policy.of(choice.base.run)), f"the settings in the file of {name}"


def _under(choice: Choice, decision: Decision) -> Comparison:
    base = choice.base
    new = choice.new
    key = (base.run, base.name, new.run, new.name, decision, (*choice.metrics.items(), choice.same_answers))
    kept: dict[object, Comparison] = st.session_state.setdefault("comparisons", {})
    if key not in kept:
        comparison = compare_sides(
            base,
            new,
            decision,
            metrics=choice.metrics,
            same_answers=choice.same_answers,
            leave_out_missing=True,
        )
        kept = st.session_state["comparisons"] = dict([*kept.items()][-1:]) | {key: of_judges(comparison)}
    return kept[key]
