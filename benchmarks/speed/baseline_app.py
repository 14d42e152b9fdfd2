"""The Tune screen as one would first write it: `st.slider`, a rerun, and Altair on the raw rows."""

import sys

import altair as alt
import pandas as pd
import streamlit as st

st.set_page_config(layout="wide")
table = st.cache_resource(lambda path: pd.read_csv(path))(sys.argv[1])
columns = [column for column in table if column.startswith("score.")]
headline = st.container(key="headline")
rows = [st.columns(2) for _ in columns]
lines = pd.Series({name: row[0].slider(name, 0.0, 1.0, 0.5) for name, row in zip(columns, rows, strict=True)})
margins = (table[columns] - lines).min(axis=1)
headline.header(f"{(margins >= 0).sum():,} of {len(table):,} pass")

for name, row in zip(columns, rows, strict=True):
    scores = pd.DataFrame({"score": table[name], "passed": table[name] >= lines[name]})
    bins = alt.X("score", bin=alt.Bin(step=0.05))
    row[1].altair_chart(alt.Chart(scores, height=120).mark_bar().encode(bins, y="count()", color="passed"))
verdicts = pd.DataFrame({"topic": table["topic"], "passed": margins >= 0})
st.altair_chart(alt.Chart(verdicts).mark_bar().encode(x="count()", y="topic", color="passed"))
st.dataframe(table.loc[margins.abs().nsmallest(10).index])
