"""The sample that the app opens on when no file is named: its runs, and one decision."""

from pathlib import Path

FIRST = "technest_v1"
ABOUT_THE_SAMPLE = "A sample: an invented shop's support bot, with model-labelled answers."


def bundled(name: str) -> Path:
    """A top-level folder of the checkout, which a wheel carries inside the package."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).exists() else package.parent / name


def save_sample(even_if_deleted: bool = False) -> list[int]:
    """The ids of its runs: first the one that opens, and then in the order of their files' names."""
    # Here, so that the server is up before pandas is loaded.
    from evalcore.importers import ImportOptions, read_run
    from evalcore.policy.decision import read_policy
    from evalcore.store.decisions import Grounds, list_decisions, save_decision
    from evalcore.store.runs import list_runs, save_runs, without_unwanted
    from evalcore.store.workspace import Workspace

    workspace = Workspace()
    folder = bundled("sample_cases")
    files = sorted(folder.glob("technest_*.jsonl"), key=lambda path: (path.stem != FIRST, path.name))
    runs = [read_run(path, ImportOptions(encoding="utf-8")) for path in files]
    if not even_if_deleted:
        runs = without_unwanted(workspace, runs)
    earlier = {entry.id for entry in list_runs(workspace)}
    run_ids = save_runs(workspace, runs)

    blend = read_policy(folder / "blend.toml")
    decided = {entry.run_id for entry in list_decisions(workspace)}  # One that was withdrawn stays so.
    fingerprints = {entry.id: entry.fingerprint for entry in list_runs(workspace)}
    for run, run_id in zip(runs, run_ids, strict=True):
        if blend.evidence and run.name == blend.evidence.run and run_id not in decided | earlier:
            save_decision(workspace, fingerprints[run_id], blend, Grounds())
    return run_ids
