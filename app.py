"""`streamlit run app.py` opens the same app as `evalcore`."""

import streamlit as st

from evalcore.ui.server import app_arguments
from evalcore.ui.server_state import ServerState

app = st.App(**app_arguments(ServerState()))
