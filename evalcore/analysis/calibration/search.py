"""Finding the thresholds that answer a question, for one metric or for several as one gate."""

import numpy as np

from evalcore.analysis.calibration import refusals
from evalcore.analysis.calibration.question import Answer, Candidates, Question, candidates
from evalcore.analysis.calibration.remembered import per_run
from evalcore.run import Floats, Run
from evalcore.stats.best import fit_best
from evalcore.stats.certificate import certify_threshold
from evalcore.stats.chain import Chain, GateCertificate, best_gate, certify_gate
from evalcore.stats.separation import auroc


@per_run
def search(run: Run, question: Question) -> Answer:
    cases = candidates(run, question.metrics)
    labels = cases.labels(run.labels[question.scope], question)
    if refusal := refusals.backwards(run, question) or refusals.too_few(run, question, labels):
        return refusal
    chain, together = None, None
    if len(question.metrics) > 1:
        chain, known, groups = Chain.of(cases.scores), np.flatnonzero(~np.isnan(labels)), cases.groups(run)
        joint = chain.joint(chain.even, known)
        together = auroc(joint, labels[known] == 1, None if groups is None else groups[known])
    if refusal := refusals.near_chance(run, question, together):
        return refusal
    answer = (_certified if question.promise else _best)(run, question, cases, labels, chain)
    if answer.thresholds and not (cases.scores >= list(answer.thresholds.values())).all(axis=1).any():
        return refusals.blocks_everything(question)
    return answer


def _best(run: Run, question: Question, cases: Candidates, labels: Floats, chain: Chain | None) -> Answer:
    if chain is None:
        best = fit_best(cases.scores[:, 0], labels, question.cost, cases.groups(run))
        thresholds = None if best.threshold is None else [best.threshold]
    else:
        thresholds, best = best_gate(chain, labels, cases.groups(run), question.cost)
    if thresholds is None:
        return refusals.blocks_everything(question)
    return Answer(dict(zip(question.metrics, thresholds, strict=True)), best)


def _certified(
    run: Run, question: Question, cases: Candidates, labels: Floats, chain: Chain | None
) -> Answer:
    promise = question.promise
    assert promise is not None
    if chain is None:
        scores, bad = cases.scores[:, 0], np.flatnonzero(labels == 0)
        threshold = certify_threshold(scores, labels, **vars(promise)).threshold
        found = GateCertificate(None if threshold is None else [threshold], bad, bad[scores[bad] >= 1])
    else:
        found = certify_gate(chain, labels, cases.groups(run), promise)
    if found.thresholds is None:
        return refusals.full_marks(run, promise, len(found.certifying), cases.rows[found.unblockable])
    thresholds = dict(zip(question.metrics, found.thresholds, strict=True))
    return Answer(thresholds, certifying=tuple(cases.rows[found.certifying].tolist()))
