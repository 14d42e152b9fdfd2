"""The one way that a file leaves the app. `static/downloads.js` makes its click wait for a rerun."""

from functools import partial

import streamlit as st

# A rerun that starts while a file is being made drops Streamlit's reply, and the button spins for good.
download_button = partial(st.download_button, on_click="ignore")
