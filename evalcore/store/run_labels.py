"""The workspace's labels on one run, laid over its file's, and kept up to date a label at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from evalcore.errors import EvalcoreError
from evalcore.run import OVERALL, Bools, Floats, Labels, Opinion, Rows, Run
from evalcore.store.keys import Keys, Places, beyond_sample, draw_order, lacks_answer
from evalcore.store.labellers import THE_FILE, name_key
from evalcore.store.labels import Label, add_labels, labels_after
from evalcore.store.runs import load_run
from evalcore.store.textless import label_keys, remember_keys
from evalcore.store.votes import RULE, Vote, VoteTable
from evalcore.store.workspace import Workspace
from evalcore.wording import counted


@dataclass(frozen=True, eq=False)
class CaseKeys:
    """What each row's labels hang on. Copies of a case share a key, and are numbered as one case."""

    of_row: Keys

    @cached_property
    def _numbered(self) -> tuple[Rows, "pd.Index[int]"]:
        numbers, distinct = pd.factorize(self.of_row)
        return numbers, pd.Index(distinct, dtype=np.int64)

    @property
    def case_of_row(self) -> Rows:
        return self._numbered[0]

    def cases(self, keys: Sequence[int]) -> Rows:
        """-1 for a key that the run lacks."""
        return self._numbered[1].get_indexer(pd.Index(keys, dtype=np.int64))

    @cached_property
    def is_first(self) -> Bools:
        return ~pd.Index(self.of_row).duplicated()

    @cached_property
    def first_rows(self) -> Rows:
        """Per case."""
        return np.flatnonzero(self.is_first)

    @cached_property
    def places(self) -> Places:
        return draw_order(self.of_row)

    @cached_property
    def lots(self) -> Floats:
        """Per row, from 0 to 1 and the same for copies. These last bits have no say in the order."""
        return (self.places[self.first_rows] % np.uint64(2**20) / 2**20)[self.case_of_row]


@dataclass(frozen=True, eq=False)
class ScopeLabels:
    """All that people said in one scope. Cases go by their number in `CaseKeys`."""

    votes: VoteTable
    notes: dict[int, dict[str, Label]] = field(default_factory=dict)  # By case and labeller.
    settled: dict[int, Label] = field(default_factory=dict)
    # By labeller and oldest first, their verdicts that stand, each with the note that it replaced.
    given: dict[str, list[tuple[Label, Label | None]]] = field(default_factory=dict)

    def after(self, labels: Sequence[tuple[int, Label]]) -> "ScopeLabels":
        notes = dict(self.notes)
        settled = dict(self.settled)
        names = {label.labeller for _, label in labels}
        given = self.given | {name: list(self.given.get(name, ())) for name in names}
        for case, label in labels:
            if label.final:
                settled[case] = label
                continue
            own = given[label.labeller]
            note = earlier = notes.get(case, {}).get(label.labeller)
            if label.note or label.verdict == "note":
                note = label
            if label.verdict == "none":
                places = (at for at in reversed(range(len(own))) if own[at][0].case_key == label.case_key)
                if (place := next(places, None)) is not None:
                    undone, replaced = own.pop(place)
                    note = replaced if undone is earlier else earlier
            elif label.verdict != "note":
                own.append((label, earlier))
            if note is not earlier:
                by_name = notes.get(case, {}) | {label.labeller: note}
                notes[case] = {name: kept for name, kept in by_name.items() if kept and kept.note}
        votes = self.votes.after(
            (case, Vote(label.labeller, label.verdict, label.draw, bool(label.final)))
            for case, label in labels
            if label.verdict != "note"
        )
        settled = {case: label for case, label in settled.items() if label.verdict != "none"}
        return ScopeLabels(votes, notes, settled, given)

    def note(self, row: int, labeller: str) -> str:
        label = self.notes.get(int(self.votes.case_of_row[row]), {}).get(labeller)
        return label.note if label else ""


@dataclass(frozen=True, eq=False)
class RunLabels:
    """It never changes, so browser tabs can share it; `after` gives the next."""

    saved: Run  # As it came from its file.
    keys: CaseKeys
    scopes: Mapping[str, ScopeLabels] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)  # By `name_key`, as first spelled on any run.
    last_id: int = 0

    @classmethod
    def read(cls, workspace: Workspace, run: Run) -> "RunLabels":
        return cls(run, _case_keys(workspace, run)).caught_up(workspace)

    def caught_up(self, workspace: Workspace) -> "RunLabels":
        return self.after(labels_after(workspace, self.last_id))

    def after(self, labels: Sequence[Label]) -> "RunLabels":
        if not labels:
            return self
        names = dict(self.names)
        typed = dict.fromkeys(label.labeller for label in labels)
        spelled = {name: names.setdefault(name_key(name), name) for name in typed}
        by_scope = defaultdict(list)
        cases = self.keys.cases([label.case_key for label in labels]).tolist()
        for case, label in zip(cases, labels, strict=True):
            if case >= 0 and (label.scope == OVERALL or label.scope in self.saved.metrics):
                name = spelled[label.labeller]
                named = label if name == label.labeller else label._replace(labeller=name)
                by_scope[label.scope].append((case, named))
        changed = {scope: self.scope(scope).after(new) for scope, new in by_scope.items()}
        return replace(self, scopes={**self.scopes, **changed}, names=names, last_id=labels[-1].id)

    def save(self, workspace: Workspace, labels: Sequence[Label]) -> None:
        remember_keys(workspace, self.saved, self.keys.of_row)
        add_labels(workspace, labels)

    def scope(self, scope: str) -> ScopeLabels:
        if scope in self.scopes:
            return self.scopes[scope]
        return ScopeLabels(VoteTable(self.keys.case_of_row, np.zeros(len(self.keys.first_rows), np.intp)))

    @property
    def labellers(self) -> list[str]:
        """Those who have labelled this run."""
        given = (name for said in self.scopes.values() for name, own in said.given.items() if own)
        return sorted(set(given), key=name_key)

    def from_file(self, scope: str) -> Floats:
        labels = self.saved.labels.get(scope)
        return np.full(len(self.saved), np.nan) if labels is None else labels.values

    def in_conflict(self, scope: str) -> Bools:
        """The rows that are called both good and bad, the file included, and are not settled."""
        votes = self.scope(scope).votes
        passed = votes.where(lambda given: "pass" in given.said and not given.final)
        failed = votes.where(lambda given: "fail" in given.said and not given.final)
        from_file = self.from_file(scope)
        return (passed & (failed | np.equal(from_file, 0))) | (failed & np.equal(from_file, 1))

    def conflicts(self, scope: str) -> Rows:
        """One row for each case in conflict."""
        rows = np.flatnonzero(self.in_conflict(scope))
        return rows[np.unique(self.keys.case_of_row[rows], return_index=True)[1]]

    @cached_property
    def standing(self) -> list[Label]:
        """Each labeller's last word on each case with their note, and the final verdicts; oldest first."""
        found: list[Label] = []
        for said in self.scopes.values():
            latest = {
                (label.case_key, name): label
                for notes in said.notes.values()
                for name, label in notes.items()
            }
            latest |= {(label.case_key, name): label for name, own in said.given.items() for label, _ in own}
            rows = self.keys.first_rows[self.keys.cases([key for key, _ in latest])].tolist()
            for row, label in zip(rows, latest.values(), strict=True):
                draw = said.votes.at(row).draw(label.labeller) or label.draw
                found.append(label._replace(draw=draw, note=said.note(row, label.labeller)))
            found += said.settled.values()
        return sorted(found, key=lambda label: label.id)

    @cached_property
    def run(self) -> Run:
        """With these labels and notes."""
        if not self.scopes:
            return self.saved
        merged = {
            scope: self._merged(scope)
            for scope, said in self.scopes.items()
            if any(votes.verdicts or votes.final for votes, _ in said.votes.counted)
        }
        opinions = _Opinions(self.keys, self.scopes, self.saved.labels)
        return replace(self.saved, labels={**self.saved.labels, **merged}, opinions=opinions)

    def _merged(self, scope: str) -> Labels:
        votes = self.scopes[scope].votes
        own = self.saved.labels.get(scope)
        from_file = self.from_file(scope)
        values = _or_else(votes.values(lambda given: given.value), from_file)
        known = ~np.isnan(values)
        declared = votes.where(lambda given: "random" in given.draws)
        sampled = ~np.isnan(from_file)
        if own is not None and own.picked is not None:
            sampled &= ~own.picked
        sampled |= declared & self.keys.is_first  # One label covers every copy of a case, but was one draw.
        seen = known | votes.where(lambda given: bool(given.met_at_random))
        reached = ~beyond_sample(self.keys.places, seen)
        # A pick that happens to come first in the order must not turn a finished set into a growing one.
        queued = any(vote.draw == "queue" for given, _ in votes.counted for vote in given.history)
        drawn = known & ~sampled & reached & (queued or bool(seen.all()))
        touched = votes.where(lambda given: bool(given.history))
        growing = bool((drawn & touched & ~declared).any()) or (own is not None and own.growing)

        sources = sorted({name for given, _ in votes.counted for name in given.verdicts}, key=name_key)
        if own is not None and not np.isnan(from_file).all():
            sources.insert(0, own.source or THE_FILE)
        at_first = _or_else(votes.values(lambda given: given.blind_value), from_file)
        from_queue = votes.where(lambda given: "queue" in given.draws) & self.keys.is_first
        caveats = _caveats(
            f" for {scope}" if scope else "",
            conflicts=len(self.conflicts(scope)),
            waiting=int(np.count_nonzero(from_queue & ~sampled & ~drawn)),
            skipped=int(np.count_nonzero(reached & ~known)),
            revised=int(np.count_nonzero((sampled | drawn) & (values == 1 - at_first))),
            overruled=int(np.count_nonzero(values == 1 - from_file)),
        )
        return Labels(values, ", ".join(sources), known & ~sampled & ~drawn, growing, tuple(caveats))


def _or_else(values: Floats, others: Floats) -> Floats:
    return np.where(np.isnan(values), others, values)


def _caveats(
    about: str, *, conflicts: int, waiting: int, skipped: int, revised: int, overruled: int
) -> Iterator[str]:
    if conflicts:
        yield f"Labellers disagree on {conflicts:,} of the cases{about}, which nobody has settled. {RULE}"
    if waiting:
        yield (
            f"Waiting for an earlier case in the draw: {waiting:,} of the Random queue's labels{about}. They"
            " count as drawn at random once it is labelled."
        )
    if skipped:
        yield (
            f"The random draw{about} includes {counted(skipped, 'skipped case')}. A certificate says nothing"
            " of answers that labellers would skip."
        )
    if revised:
        yield (
            f"A second look changed {revised:,} of the random labels{about}. If only those that the"
            " judge disputes get a second look, error rates and certificates flatter the judge."
        )
    if overruled > revised:
        yield f"The workspace's labels overrule {overruled:,} of the file's{about}."


@dataclass(frozen=True, eq=False)
class _Opinions:
    keys: CaseKeys
    scopes: Mapping[str, ScopeLabels]
    from_file: Mapping[str, Labels]

    def at(self, row: int) -> list[Opinion]:
        case = int(self.keys.case_of_row[row])
        found = []
        for scope, said in sorted(self.scopes.items()):
            verdicts = dict.fromkeys(said.notes.get(case, ()), "")
            verdicts |= {name: vote.verdict for name, vote in said.votes.at(row).latest.items()}
            if verdicts and (own := self.from_file.get(scope)) and not np.isnan(value := own.values[row]):
                found.append(Opinion(THE_FILE.capitalize(), scope, "pass" if value else "fail"))
            found += [
                Opinion(name, scope, word, said.note(row, name)) for name, word in sorted(verdicts.items())
            ]
            if final := said.settled.get(case):
                found.append(Opinion(final.labeller, scope, final.verdict, final.note, final=True))
        return found

    def search(self, phrase: str) -> Rows:
        folded = phrase.casefold()
        cases = []
        for said in self.scopes.values():
            notes = ((case, label) for case, labels in said.notes.items() for label in labels.values())
            cases += [case for case, it in (*notes, *said.settled.items()) if folded in it.note.casefold()]
        return np.flatnonzero(np.isin(self.keys.case_of_row, cases))


def _case_keys(workspace: Workspace, run: Run) -> CaseKeys:
    if lacks_answer(run).any():
        _open_earlier_runs(workspace)
    return CaseKeys(label_keys(workspace, run))


def _open_earlier_runs(workspace: Workspace) -> None:
    """Once each, so that labels which an earlier release kept on them are found under any reading."""
    with workspace.connect() as db:
        for (run_id,) in db.execute("SELECT run FROM earlier_runs").fetchall():
            with suppress(EvalcoreError):  # A damaged run must not keep another's labels away.
                label_keys(workspace, load_run(workspace, run_id))
            db.execute("DELETE FROM earlier_runs WHERE run = ?", (run_id,))


def with_workspace_labels(workspace: Workspace, run: Run) -> Run:
    """The run with the workspace's labels laid over its file's."""
    labels = labels_after(workspace)
    return RunLabels(run, _case_keys(workspace, run)).after(labels).run if labels else run
