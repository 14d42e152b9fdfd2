"""`streamlit run app.py` opens the same app as `evalcore`."""

import streamlit as st

from evalcore.ui.server import APP_OPTIONS, script

app = st.App(script, **APP_OPTIONS)
