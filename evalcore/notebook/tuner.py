"""The live board as a notebook widget. The browser counts during a drag, and tells Python on release."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any, NoReturn

import anywidget
import traitlets

from evalcore.analysis.gate import revise
from evalcore.analysis.warnings import policy_warnings, run_warnings
from evalcore.board import board_layout, board_policy, board_scores, board_style
from evalcore.board.hosting import after_edit, packed_scores, script_for_packed_scores
from evalcore.cache import cache_per_object
from evalcore.calibration.recorded import with_grounds
from evalcore.errors import InputError
from evalcore.policy.arguments import PolicyOrPath, given_decision, given_thresholds
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import Overrides, Verdicts, apply_policy
from evalcore.report.rendering import VERDICT_VARIABLES
from evalcore.run import Run
from evalcore.wording import listed

# Characters in one message. Gateways and proxies that use Tornado close the connection at 10 MiB.
PIECE_SIZE = 4_000_000


class Thresholds(dict[str, float | None]):
    """A tuner's thresholds at one moment. Changing them in place would move no slider, so it is refused."""

    def _refuse(self, *_arguments: Any, **_named: Any) -> NoReturn:
        raise InputError(
            'A tuner\'s thresholds cannot be changed in place. Assign them, as in tuner.thresholds = {"Tone":'
            " 0.7}; the other metrics keep theirs."
        )

    __setitem__ = __delitem__ = clear = pop = popitem = setdefault = update = _refuse

    def __ior__(self, other: Any) -> Any:  # type: ignore[misc]
        return self | other

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is an ordinary dict."""
        return dict, (dict(self),)


class Tuner(anywidget.AnyWidget):
    """Sliders on a run, as `evalcore.tuner` gives them. Both attributes can be set, and given to `observe`.

    Attributes:
        policy: What the sliders stand at, for `check`, `compare` and `load`, or to `.save(path)`. Setting it
            to a file's path or another `.policy` replaces the whole policy.
        thresholds: By metric, the threshold in force: 1 in strict mode, and None for score-only. Setting it
            changes only the metrics that are named, and a new threshold ends strict mode.
    """

    # Not `traitlets.Any`, which takes None without asking the validators.
    policy: "traitlets.TraitType[Decision, PolicyOrPath]" = traitlets.TraitType()
    thresholds: "traitlets.TraitType[Thresholds, Mapping[str, float | None]]" = traitlets.TraitType()

    _shown = traitlets.Dict().tag(sync=True)  # All that a view draws, apart from the scores.
    _scores = traitlets.Unicode().tag(sync=True)  # Their first piece. A view asks for any others.
    _edit = traitlets.Dict().tag(sync=True)  # The last change that was made in a view.

    def __init__(self, run: Run, policy: PolicyOrPath = None) -> None:
        if not run.metrics:
            raise InputError(f"{run.name} has no scores to tune; score it first.")
        self._run = replace(run, metrics=run.scored_metrics)
        if policy is None:
            own = apply_policy(self._run).decision
            policy = self._revised(own, own.policy, [])
        self._start = self._checked(policy)  # Before a connection to the page is opened.
        self._pinned = self._start.policy
        self._moved_to: Decision | None = None  # It tells a moved slider from a policy that was set whole.
        self._esm = _module()
        super().__init__(policy=self._start)
        self.on_msg(self._send_piece)

    def _checked(self, policy: PolicyOrPath) -> Decision:
        if (decision := given_decision(policy)) is None:
            raise InputError("The policy is None. A recommendation that has no policy says why in .reason.")
        verdicts = apply_policy(self._run, decision)
        if missing := verdicts.missing_metrics:
            raise InputError(
                f"The policy needs {listed(missing)}, which {self._run.name} does not have."
                " Is it for other results?"
            )
        return verdicts.decision

    @property
    def _verdicts(self) -> Verdicts:
        return apply_policy(self._run, self.policy)

    @property
    def _scored_run(self) -> Run:
        """On the policy's scales but without its blends, so that it is the same object after every edit."""
        return apply_policy(self._run, Policy(scales=self.policy.policy.scales)).run

    @traitlets.validate("policy")
    def _check_policy(self, proposal: Any) -> Decision:
        return self._checked(proposal.value)

    @traitlets.validate("thresholds")
    def _complete_thresholds(self, proposal: Any) -> Thresholds:
        run = self._verdicts.run
        given = {
            run.metric(name).info.name: value for name, value in given_thresholds(proposal.value).items()
        }
        return _thresholds_of(self._with_thresholds(given))

    def _with_thresholds(self, thresholds: dict[str, float | None]) -> Verdicts:
        """One that is in force already changes nothing, so a strict metric stays strict at its 1."""
        now = _thresholds_of(self._verdicts)
        changed = {name: value for name, value in thresholds.items() if value != now[name]}
        return apply_policy(self._run, self.policy, Overrides(changed))

    @traitlets.observe("thresholds")
    def _follow_thresholds(self, change: Any) -> None:
        if (verdicts := self._with_thresholds(change.new)).overridden:
            self._move_to(verdicts.policy)

    @traitlets.observe("policy")
    def _follow_policy(self, change: Any) -> None:
        if change.new != self._moved_to:
            if change.new.policy.scales != self._start.policy.scales:  # The pin was on other scores.
                self._pinned = change.new.policy
            self._start = change.new
            self._moved_to = None
        self._show()
        self.thresholds = _thresholds_of(self._verdicts)

    def _move_to(self, policy: Policy) -> None:
        """With this run's evidence, unless the rules are those of the policy that was given."""
        start = self._start.policy
        moved = [
            name
            for name in {**start.rules, **policy.rules}
            if (start.rule(name), start.blends.get(name)) != (policy.rule(name), policy.blends.get(name))
        ]
        self._moved_to = self._revised(self._start, policy, moved) if moved else self._start
        self.policy = self._moved_to

    def _revised(self, start: Decision, policy: Policy, moved: list[str]) -> Decision:
        """The sliders neither set a pass rate nor change how a file is read."""
        decision = with_grounds(revise(start, self._run, policy, moved), self._run, [])
        reading = decision.reading.completed_by(start.reading)
        return replace(decision, reading=reading, sets_pass_rate=start.sets_pass_rate)

    @traitlets.observe("_edit")
    def _take_edit(self, change: Any) -> None:
        edit = change.new
        run = self._verdicts.run
        try:
            if edit["rows"] != list(run.metrics):  # Python added or removed a blend in the meantime.
                return
            policy, self._pinned = after_edit(self.policy.policy, self._pinned, run, edit)
            self._move_to(policy)
        finally:
            self._show()  # Also after an edit that fails or changes nothing, since the views wait for it.

    def _show(self) -> None:
        verdicts = self._verdicts
        pinned = apply_policy(self._run, self._pinned)
        scores = board_scores(self._scored_run)
        pieces = _pieces(self._scored_run)
        with self.hold_sync():
            self._scores = pieces[0]
            self._shown = {
                "run": self._run.name,
                "digest": scores.digest,
                "pieces": len(pieces),
                "layout": board_layout(scores, verdicts.run),
                "policy": board_policy(verdicts),
                "pinned": board_policy(pinned, verdicts.run) | {"passed": pinned.counts.passed},
                "warnings": _warnings(verdicts),
                "heard": self._edit.get("id"),
            }

    def _send_piece(self, _widget: Any, request: dict[str, Any], _buffers: Any) -> None:
        if request.get("digest") == self._shown["digest"]:
            self.send(request | {"text": _pieces(self._scored_run)[request["piece"]]})

    def __repr__(self) -> str:
        verdicts = self._verdicts
        rules = [f"  {name} {verdicts.policy.rule(name)}" for name in verdicts.run.metrics]
        return "\n".join([f"{self._run.name}: {verdicts.counts}", *rules, *_warnings(verdicts)])

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """A viewer with no kernel shows the text, which anywidget may have cut short."""
        bundle: Any = super()._repr_mimebundle_(**options)
        note = "That is where the sliders started. Run this cell in a notebook to drag them."
        bundle[0]["text/plain"] = f"{self!r}\n{note}"
        return bundle


def _thresholds_of(verdicts: Verdicts) -> Thresholds:
    return Thresholds({name: verdicts.policy.rule(name).effective_threshold for name in verdicts.run.metrics})


def _warnings(verdicts: Verdicts) -> list[str]:
    return [*policy_warnings(verdicts), *run_warnings(verdicts.run, verdicts.gating_metrics)]


@cache_per_object
def _pieces(run: Run) -> list[str]:
    """As text, since hosts differ in how they carry the binary parts of a message."""
    text = packed_scores(run)
    return [text[start : start + PIECE_SIZE] for start in range(0, len(text), PIECE_SIZE)]


@cache
def _module() -> str:
    """With the styles inside it. anywidget's own `_css` would apply to the whole page."""
    folder = files("evalcore.notebook")
    style = (
        f".tuner {{{VERDICT_VARIABLES}}}\n{board_style()}{folder.joinpath('tuner.css').read_text('utf-8')}"
    )
    script = folder.joinpath("tuner.js").read_text("utf-8")
    return f"{script_for_packed_scores()}\nconst TUNER_STYLE = {json.dumps(style)};\n{script}"
