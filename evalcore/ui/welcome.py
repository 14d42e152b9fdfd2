"""Taking the user to the app. Streamlit opens no browser for an `st.App`, and its own greeting is off."""

import webbrowser
from threading import Thread

import streamlit as st

from evalcore.ui.launch import LAUNCH


def welcome() -> None:
    """Call once the server has its port."""
    host = st.get_option("browser.serverAddress" if LAUNCH.shared else "server.address")
    address = f"http://{host}:{st.get_option('server.port')}"
    print(f"evalcore is at {address} (Ctrl-C stops it)", flush=True)
    if not st.get_option("server.headless"):
        # Some browsers return only when they are closed.
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
