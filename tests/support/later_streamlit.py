"""The `evalcore` command on a Streamlit in which every private name that we use is another."""

import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

RENAMED = {
    "_run_callback_and_record_rerun": "_dispatch_callback",
    "handle_user_script_exception": "handle_script_error",
    "discover_and_register_components": "find_components",
    "_use_warning_has_been_displayed": "_has_warned",
    "runner.postScriptGC": "runner.collectGarbage",
    '"/media"': '"/files"',
    'BASE_ROUTE_MEDIA: Final = "media"': 'BASE_ROUTE_MEDIA: Final = "files"',
}
get_code = SourceFileLoader.get_code


def get_renamed_code(loader, name):
    if name.startswith("streamlit."):
        source = Path(loader.path).read_text(encoding="utf-8")
        if any(old in source for old in RENAMED):
            for old, new in RENAMED.items():
                source = source.replace(old, new)
            return compile(source, loader.path, "exec")
    return get_code(loader, name)


if __name__ == "__main__":
    SourceFileLoader.get_code = get_renamed_code
    from evalcore.cli import main

    main(sys.argv[1:])
