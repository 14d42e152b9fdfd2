"""The Tune screen in plain Streamlit, written for speed.

Data is cached, charts get counts and skip Altair, and a slider reruns only the fragments that it changes.
"""

import sys

import numpy as np
import pandas as pd
import streamlit as st

BINS = 20


@st.cache_resource
def read(path):
    table = pd.read_csv(path, engine="pyarrow")
    scores = {name: table[name].to_numpy() for name in table if name.startswith("score.")}
    return table, scores, {name: np.sort(column) for name, column in scores.items()}, table.topic.factorize()


def bars(values, passed, cases, height):
    frame = pd.DataFrame(
        {
            "value": np.tile(values, 2),
            "passed": np.repeat([True, False], len(values)),
            "cases": np.concatenate([passed, cases - passed]),
        }
    )
    encoding = {
        "x": {"field": "value", "type": "ordinal"},
        "y": {"field": "cases", "type": "quantitative"},
        "color": {"field": "passed", "type": "nominal"},
    }
    st.vega_lite_chart(frame, {"mark": "bar", "encoding": encoding, "height": height})


def threshold(name):
    return st.session_state.get(name, 0.5)


def passing():
    return np.logical_and.reduce([column >= threshold(name) for name, column in scores.items()])


@st.fragment(key="count")
def show_count():
    st.container(key="headline").header(f"{np.count_nonzero(passing()):,} of {len(table):,} pass")


def show_metric(name):
    left, right = st.columns(2)
    left.slider(name, 0.0, 1.0, 0.5, key=name, on_change=lambda: st.rerun(["count", name, "details"]))
    starts = np.arange(BINS) / BINS
    edges = np.append(ordered[name].searchsorted(starts), len(table))
    passed = np.diff(np.maximum(edges, ordered[name].searchsorted(threshold(name))))
    with right:
        bars(starts, passed, np.diff(edges), 120)


@st.fragment(key="details")
def show_details():
    bars(topics, np.bincount(topic_codes, passing()), np.bincount(topic_codes), 240)
    margins = np.full(len(table), np.inf)
    for name, column in scores.items():
        np.minimum(margins, column - threshold(name), out=margins)
    st.dataframe(table.iloc[np.abs(margins).argpartition(10)[:10]])


st.set_page_config(layout="wide")
table, scores, ordered, (topic_codes, topics) = read(sys.argv[1])
show_count()
for metric in scores:
    st.fragment(show_metric, key=metric)(metric)
show_details()
