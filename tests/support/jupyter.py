"""A real JupyterLab on loopback, with settings of its own and nothing to fetch from any other host."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from tests.support.browser import free_port

SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},  # Every cell is on the page, in sight or not.
}
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--ServerApp.port_retries=0",
    "--ServerApp.terminals_enabled=False",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
RUN_CELL = """async (source) => {
    const notebook = jupyterapp.shell.currentWidget.content;
    const { model } = notebook;
    const find = () => notebook.widgets.findIndex((cell) => cell.model.sharedModel.source.includes(source));
    if (find() < 0) model.sharedModel.addCell({ cell_type: "code", source, metadata: { trusted: true } });
    const index = (notebook.activeCellIndex = find());
    await jupyterapp.commands.execute("notebook:run-cell");
    return index;
}"""


def _wait_until_listening(process, port):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise RuntimeError(f"JupyterLab did not start (exit code {process.poll()}).")


@contextmanager
def running_lab(folder):
    """Gives a function from a notebook's path in the folder to its address."""
    home = folder / "jupyter"
    for plugin, values in SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    port = free_port()
    token = secrets.token_hex()
    environment = {f"JUPYTER_{kind.upper()}_DIR": str(home / kind) for kind in ("config", "data", "runtime")}
    environment |= {"IPYTHONDIR": str(home / "ipython"), "JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", f"--port={port}", *OPTIONS]
    with subprocess.Popen(command, cwd=folder, env=os.environ | environment) as process:
        try:
            _wait_until_listening(process, port)
            yield lambda notebook: f"http://127.0.0.1:{port}/lab/tree/{notebook}?token={token}"
        finally:
            process.terminate()  # Not killed, so that it ends its kernels.


def wait_for_kernel(page):
    page.wait_for_function(
        "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )


def run_cell(page, source):
    """Run the first cell that has this text, or else a new last cell with it. Gives the cell's outputs."""
    return (
        page.locator(".jp-Notebook .jp-Cell").nth(page.evaluate(RUN_CELL, source)).locator(".jp-OutputArea")
    )
