"""What to compare, and under which policy."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.pairing import Side
from evalcore.analysis.sides import compare_sides
from evalcore.analysis.timeline import oldest_first
from evalcore.calibration.judge_comparison import of_judges
from evalcore.errors import InputError
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from evalcore.store.decisions import in_force
from evalcore.store.keys import lacks_answer
from evalcore.store.runs import RunEntry
from evalcore.ui import cache, session
from evalcore.ui.address import FINGERPRINT_LENGTH
from evalcore.ui.elements import plain, select_name
from evalcore.ui.session import Pair
from evalcore.ui.view import kept

TWO_RUNS = "Two runs"
TWO_VALUES = "Two values of a tag"
TWO_METRICS = "Two metrics"
MODES = (TWO_RUNS, TWO_VALUES, TWO_METRICS)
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


def run_key(entry: RunEntry) -> str:
    """It outlasts a change of name, and holds in another workspace."""
    return entry.fingerprint[:FINGERPRINT_LENGTH]


def _comparable_runs() -> dict[str, RunEntry]:
    """Oldest first. A new judge's metrics may have other names, but its run has as many cases."""
    run = session.run()
    metrics = set(map(str.casefold, run.metrics))
    entries = [
        entry
        for entry in session.runs()
        if metrics.intersection(map(str.casefold, entry.metrics))
        or (entry.metrics and entry.cases == len(run))
    ]
    return {run_key(entry): entry for entry in oldest_first(entries, [each.dated.date for each in entries])}


def _tags() -> list[str]:
    run = session.run()
    tags = [tag for tag in run.tags.columns if 1 < len(run.tag_codes(tag)) <= MOST_VALUES]
    return sorted(tags, key=lambda tag: tag != "system")


def _options(mode: str, tag: str = "") -> dict[str, str]:
    """What can be a side, with its name."""
    run = session.run()
    if mode == TWO_RUNS:
        return {key: entry.name for key, entry in _comparable_runs().items()}
    if mode == TWO_VALUES:
        return {value: value for value in run.tag_codes(tag)} if tag else {}
    return {
        name: name
        for name in sorted(run.scored_metrics, key=lambda name: not session.policy().rule(name).gates)
    }


def _settled(pair: Pair | None) -> Pair | None:
    """The pair, with the usual choice for any part that is not on offer. None if nothing can be compared."""
    pair = pair or Pair(TWO_RUNS, "", "")
    tag = pair.tag if pair.tag in (tags := _tags()) else next(iter(tags), "")
    for mode in sorted(MODES, key=lambda mode: mode != pair.mode):
        if len(options := list(_options(mode, tag))) < 2:
            continue
        if mode == pair.mode and {pair.base, pair.new} <= {*options}:
            return replace(pair, tag=tag)
        opened = session.entry()
        new = max(options.index(run_key(opened)), 1) if opened and mode == TWO_RUNS else 1
        return Pair(mode, options[new - 1], options[new], tag)
    return None


def current_pair() -> Pair | None:
    return _settled(session.pair())


def _control(pair: Pair, part: str) -> dict[str, Any]:
    """The arguments that tie a control to one part of the pair, which clicks on the history change too."""
    key = f"pair {part}"
    st.session_state[key] = getattr(pair, part)

    def change() -> None:
        anew = {"base": "", "new": ""} if part in ("mode", "tag") else {}
        if changed := _settled(replace(pair, **anew, **{part: st.session_state[key]})):
            session.set_pair(changed)

    return {"key": key, "on_change": change}


def choose_sides(pair: Pair) -> Choice:
    run = session.run()
    here = session.run_id()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(modes := [mode for mode in MODES if len(_options(mode, pair.tag)) > 1]) > 1:
            st.segmented_control("Compare", modes, required=True, **_control(pair, "mode"))
        if pair.mode == TWO_VALUES:
            select_name("Tag", _tags(), **_control(pair, "tag"))
        names = _options(pair.mode, pair.tag)
        with st.container(horizontal=True, width="content"):
            for side in ("base", "new"):
                select_name(side.title(), names, **_control(pair, side))
        if pair.mode == TWO_METRICS:
            before, after = (replace(Side.whole(run), name=name) for name in (pair.base, pair.new))
            return Choice(before, after, here, here, {pair.base: pair.new})
        if pair.mode == TWO_VALUES:
            before, after = (Side.tagged(run, pair.tag, value) for value in (pair.base, pair.new))
            choice = Choice(before, after, here, here)
        else:
            base, new = map(_comparable_runs().__getitem__, (pair.base, pair.new))
            before, after = (
                Side.whole(cache.labelled_run(session.workspace(), each)) for each in (base, new)
            )
            choice = Choice(before, after, base.id, new.id)
        return replace(choice, metrics=_choose_counterparts(choice), same_answers=_ask_if_same(choice))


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
        name: select_name(
            plain(f"In place of {name}"),
            come,
            index=only,
            placeholder="Nothing",
            **kept(f"in place of {name}", None if only is None else come[only], come),
        )
        for name in gone
    }
    return {name: new for name, new in chosen.items() if new}


def _ask_if_same(choice: Choice) -> bool | None:
    if all(lacks_answer(side.run)[side.rows].mean() < 0.5 for side in (choice.base, choice.new)):
        return None
    about = "The answers' texts are missing. If the answers are the same, it is the judge that changed."
    key = f"same answers {choice.base.name} {choice.new.name}"
    stated = list(STATED)
    return STATED[select_name("Their answers", stated, help=about, **kept(key, stated[0], stated))]


def compared(choice: Choice) -> tuple[Comparison, str]:
    """The comparison, and whose policy it is under."""
    on_tune = session.decision() or Decision(session.policy())
    if choice.of_two_metrics:
        return _under(choice, _of_one_metric(on_tune, choice.base.name)), ON_TUNE
    if choice.base_id == session.run_id() or _was_set_on_base(choice):
        return _under(choice, on_tune), ON_TUNE
    with suppress(InputError):  # It may not fit the base's metrics or scales.
        if not choice.metrics:
            comparison = _under(choice, on_tune)
            from_history = choice.new_id != session.run_id() and not comparison.scoring_changes
            if from_history or not comparison.same_answers:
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
    known: dict[object, Comparison] = st.session_state.setdefault("comparisons", {})
    if key not in known:
        comparison = compare_sides(
            base,
            new,
            decision,
            metrics=choice.metrics,
            same_answers=choice.same_answers,
            leave_out_missing=True,
        )
        known = st.session_state["comparisons"] = dict([*known.items()][-1:]) | {key: of_judges(comparison)}
    return known[key]
