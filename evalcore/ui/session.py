"""One browser tab's state: who is there, the open run, its policy and the pinned one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import streamlit as st

from evalcore.calibration.open_cases import OpenCases
from evalcore.errors import InputError
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import Verdicts, apply_policy
from evalcore.run import Run
from evalcore.store.columns import RUN_IS_GONE
from evalcore.store.decisions import Aim, LogEntry, in_force, list_decisions
from evalcore.store.labels import LabelSettings
from evalcore.store.labels import label_settings as saved_settings
from evalcore.store.run_labels import RunLabels
from evalcore.store.runs import ImportedRun, RunEntry, list_runs
from evalcore.store.workspace import Workspace
from evalcore.ui import cache
from evalcore.ui.invitation import Role
from evalcore.ui.server_state import ServerState
from evalcore.ui.tab import Pair as Pair
from evalcore.ui.tab import Tab, Tuning, recalled, stored_tunings

ENDED = "This invitation has ended. To go on, ask the host for a new link."


def begin(server: ServerState) -> bool:
    """Called first in every rerun. True if the tab has just arrived."""
    arriving = "tab" not in st.session_state
    if arriving:
        st.session_state["tab"] = Tab(server, file_policies=dict(server.file_policies))
    return arriving


def _tab() -> Tab:
    tab: Tab = st.session_state["tab"]
    return tab


def server() -> ServerState:
    return _tab().server


def workspace() -> Workspace:
    return Workspace()


def role() -> Role | None:
    """Asked anew each time, so that a tab which is open when the invitation ends can do no more."""
    return server().role(st.context.cookies if server().invitation else {})


def browser_id() -> str:
    """In a team's session."""
    invitation = server().invitation
    return invitation.browser(st.context.cookies) if invitation else ""


def is_owner() -> bool:
    return role() is Role.OWNER


def may_label() -> bool:
    return role() in (Role.OWNER, Role.GUEST)


def may_download() -> bool:
    return role() in (Role.OWNER, Role.VISITOR)


def require_labeller() -> None:
    """Call before a label, a note or a name is saved."""
    if role() is None:
        raise InputError(ENDED)
    if not may_label():
        raise InputError("This app is shared for viewing: sliders move, but nothing is saved or judged.")


def require_owner() -> None:
    """Call before any other write, a judge call or the reading of a file."""
    require_labeller()
    if not is_owner():
        raise InputError("Only the host can do that. Guests label, write notes and move their own sliders.")


def presenting() -> bool:
    return _tab().presenting


def set_presenting(on: bool) -> None:
    _tab().presenting = on


def refresh(wanted_id: int | None = None) -> None:
    """Catch up with the workspace. The shell calls this at the start of every rerun."""
    tab = _tab()
    launched = tab.server.launched_run_ids()
    tab.entries = [entry for entry in list_runs(workspace()) if is_owner() or entry.id in launched]
    by_id = {entry.id: entry for entry in reversed(tab.entries) if entry.metrics}
    choices = [wanted_id, tab.entry and tab.entry.id, *launched, *by_id]
    tab.entry = next((by_id[choice] for choice in choices if choice in by_id), None)
    catch_up_with_labels()
    tab.log = list_decisions(workspace())
    if tab.entry:
        _follow_decision()


def runs() -> list[RunEntry]:
    """Oldest first. One with no metrics is a set of cases that has yet to be scored."""
    return _tab().entries


def open_run(wanted_id: int) -> None:
    refresh(wanted_id)
    if all(known.id != wanted_id for known in runs()):
        raise InputError(RUN_IS_GONE)


def open_imported(imported: Sequence[ImportedRun]) -> None:
    _tab().file_policies |= {each.id: each.policy for each in imported if each.known}
    open_run(imported[0].id)


def entry() -> RunEntry | None:
    """The open run's entry, or None while the workspace has no scored run."""
    return _tab().entry


def labels() -> RunLabels:
    if role() is None:
        raise InputError(ENDED)
    if (open_now := _tab().labels) is None:
        raise InputError("No run is open yet. Import results on the Data screen, or score cases on Score.")
    return open_now


def catch_up_with_labels() -> None:
    """A part of the screen that is redrawn by itself calls this in place of `refresh`."""
    tab = _tab()
    tab.labels = cache.run_labels(workspace(), tab.entry) if tab.entry else None
    tab.settings = saved_settings(workspace(), run_id())


def label_settings() -> LabelSettings:
    return _tab().settings


def open_cases() -> OpenCases:
    return server().open_cases.setdefault(run_id(), OpenCases())


def _saved_run() -> Run:
    return cache.as_set(labels().run, label_settings())


def run() -> Run:
    """The open run with all its labels, on the policy's scales. Tabs share it until a label changes."""
    return verdicts().run


def scored_run() -> Run:
    """As `run`, with no blend: what can be labelled. It stays the same object while weights are edited."""
    return apply_policy(_saved_run(), policy().without(policy().blends)).run


def run_id() -> int:
    return opened.id if (opened := entry()) else 0


def _tuning() -> Tuning:
    if apart := _tab().apart.get(run_id()):
        return apart
    # Runs that came with the same settings, such as two versions of one bot, are tuned together.
    own = Policy.of(_saved_run())
    tunings = _tab().tunings
    if own not in tunings:
        given = server().decision if run_id() in server().run_ids else None
        given = given and apply_policy(_saved_run(), given).decision
        start = given.policy if given else own
        tunings[own] = Tuning(start, start, given, set_on={run_id()} if given else set())
    return tunings[own]


def tunings_to_store() -> str:
    return stored_tunings(_tab())


def recall_tunings(text: str) -> None:
    """Take back what the tab had before a reload. The open run stays as its address has it."""
    tab = _tab()
    try:
        earlier = recalled(text, tab, logged_decisions())
    except (ValueError, InputError):
        return
    here = run_id()
    own = Policy.of(_saved_run())
    current = _tuning()
    before = earlier.apart.get(here) or earlier.tunings.get(own)
    if before and before.policy == current.policy:
        current.set_on = before.set_on
    if here in earlier.apart or (before and before.policy != current.policy and before.set_on - {here}):
        earlier.apart[here] = current
    else:
        earlier.tunings[own] = current
    tab.tunings = earlier.tunings
    tab.apart = earlier.apart
    tab.followed = earlier.followed | {here: tab.followed.get(here)}
    tab.aims = earlier.aims | {here: tab.aims.get(here, ())}
    earlier.pairs.pop(here, None)
    tab.pairs |= earlier.pairs


def policy() -> Policy:
    return _tuning().policy


def set_policy(new: Policy) -> None:
    tuning = _tuning()
    new = apply_policy(_saved_run(), new).policy
    if new == tuning.policy:
        return
    if tuning.policy == file_policy():  # The two agreed, so what follows is the user's own doing.
        _tab().file_policies.pop(run_id(), None)
    if tuning.policy == Policy.of(_saved_run()):
        tuning.set_on.clear()
    tuning.set_on.add(run_id())
    tuning.policy = new


def file_policy() -> Policy:
    """The settings in the open run's file, which its preview counted by."""
    return _tab().file_policies.get(run_id()) or Policy.of(_saved_run())


def tuned_with() -> list[RunEntry]:
    """The other runs on which the open run's policy was set."""
    return [other for other in runs() if other.id in _tuning().set_on - {run_id()}]


def differs_from_file() -> bool:
    """Whether the verdicts are not the file's, for another cause than sliders moved on this very run."""
    elsewhere = _tuning().set_on - {run_id()} or run_id() in _tab().file_policies
    own = file_policy()
    return bool(elsewhere) and (policy().rules, policy().scales) != (own.rules, own.scales)


def use_file_policy() -> None:
    """For the open run alone: those that were tuned with it keep their sliders."""
    own = file_policy()
    _tab().apart[run_id()] = Tuning(own, own)
    _tab().file_policies.pop(run_id(), None)


def adopt(chosen: Decision, logged: int | None = None) -> None:
    """Make a decision's policy the current and the pinned one, in this tab."""
    tuning = _tuning()
    tuning.decision = apply_policy(_saved_run(), chosen).decision
    tuning.logged = logged
    tuning.pinned = tuning.decision.policy
    set_policy(tuning.pinned)
    set_aims(())


def adopt_logged(entry: LogEntry) -> None:
    adopt(entry.decision, entry.id)
    if entry.run_id == run_id():
        set_aims(entry.grounds.aims)


def decision() -> Decision | None:
    """The decision that the current policy is, unless the user has moved on from it."""
    tuning = _tuning()
    return tuning.decision if tuning.decision and tuning.decision.policy == tuning.policy else None


def last_decision() -> Decision | None:
    """The one that the user started from, also if they have moved on."""
    return _tuning().decision


def decision_on_show() -> LogEntry | None:
    """The log's entry for `decision`."""
    logged = _tuning().logged if decision() else None
    return next((entry for entry in _tab().log if entry.id == logged), None)


def decision_in_force() -> LogEntry | None:
    return in_force(_tab().log, run_id())


def missed_a_decision() -> bool:
    """Whether another is in force than when this rerun began."""
    return in_force(list_decisions(workspace()), run_id()) != decision_in_force()


def policy_under(entry: LogEntry | None) -> Policy:
    """The open run's policy while this decision, or none, is in force."""
    return apply_policy(_saved_run(), entry.decision if entry else None).policy


def _follow_decision() -> None:
    """A tab takes up the decision in force, unless its user has moved on from the one before."""
    tab = _tab()
    current = decision_in_force()
    arriving = run_id() not in tab.followed
    before = tab.followed.get(run_id())
    tab.followed[run_id()] = current
    if current == before or (arriving and server().decision and run_id() in server().run_ids):
        return
    if arriving or policy() in (policy_under(before), policy_under(current)):
        if arriving and current and len(tab.followed) > 1 and policy() != policy_under(current):
            # Merely looking at this run must not move the sliders of those that were open before.
            tab.apart[run_id()] = Tuning(policy(), policy())
        _take_up(current)
    else:
        _tuning().decision = None
        pin(policy_under(current))


def _take_up(entry: LogEntry | None) -> None:
    tab = _tab()
    wanted = policy_under(entry)
    tuned_together = _tuning().set_on - {run_id()}
    if tuned_together and policy() != wanted:
        tab.apart[run_id()] = Tuning(wanted, wanted)
    else:
        for other in tuned_together - set(tab.apart):
            tab.followed.pop(other, None)  # One with a decision of its own goes back to that.
    if entry:
        adopt_logged(entry)
        _tuning().set_on = {run_id()}
        tab.file_policies.pop(run_id(), None)
    else:
        adopt(Decision(wanted))
        _tuning().decision = None


def return_to_decision() -> None:
    """To the one that is in force now."""
    refresh()
    _take_up(decision_in_force())


def logged_decisions() -> list[LogEntry]:
    """Newest first. Only the owner sees those that are withdrawn, or are on runs that are not shared."""
    visible = {entry.id for entry in runs()}
    return [entry for entry in _tab().log if is_owner() or (entry.run_id in visible and not entry.withdrawn)]


def past_decisions() -> Iterator[tuple[LogEntry, Verdicts]]:
    """Each standing decision in the log that the open run can be read under, applied to it."""
    for logged in logged_decisions():
        with suppress(InputError):
            if not logged.withdrawn:
                yield logged, apply_policy(_saved_run(), logged.decision)


def aims() -> tuple[Aim, ...]:
    """What the recommendations that were applied to the open run were asked for."""
    given = _tab().aims.get(run_id(), ())
    return tuple(aim for aim in given if set(aim.metrics) <= run().metrics.keys())  # A blend can be removed.


def set_aims(new: Sequence[Aim]) -> None:
    _tab().aims[run_id()] = tuple(aim for aim in new if aim.metrics)


def pair() -> Pair | None:
    return _tab().pairs.get(run_id())


def set_pair(new: Pair) -> None:
    _tab().pairs[run_id()] = new


def pinned() -> Policy:
    return _tuning().pinned


def pin(new: Policy) -> None:
    _tuning().pinned = apply_policy(_saved_run(), new).policy


def verdicts(under: Policy | None = None) -> Verdicts:
    """On the open run, under the current policy unless another is given."""
    return cache.cached_verdicts(_saved_run(), under or decision() or policy())
