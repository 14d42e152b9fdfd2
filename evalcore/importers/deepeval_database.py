"""DeepEval's `deepeval.db`, which keeps each run's JSON whole."""

from evalcore.errors import InputError
from evalcore.importers import deepeval
from evalcore.importers.documents import parse_json
from evalcore.importers.preview import Draft, Preview
from evalcore.importers.source import Upload
from evalcore.store.foreign import deepeval_runs


def read_database(upload: Upload, preview: Preview) -> list[Draft]:
    drafts = []
    for name, payload in deepeval_runs(upload.data, upload.path):
        try:
            drafts += deepeval.read({"testRunData": parse_json(payload)}, preview, name)
        except InputError as error:
            raise InputError(f"in its run {name!r}, {error}") from None
    with_cases = [draft for draft in drafts if len(draft.run)]
    if not with_cases:
        raise InputError("this DeepEval database holds no runs yet.")
    return with_cases
