"""Hypothesis strategies that damage a document in one place."""

import copy

from hypothesis import strategies as st

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=12)
    | st.sampled_from([10**400, -1, 0, 1e6, "1e6", "ahhs"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=6), inner, max_size=3)
    ),
    max_leaves=5,
)


@st.composite
def damaged(draw, document):
    document = copy.deepcopy(document)
    holder = document
    while True:
        key = draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not (isinstance(holder[key], dict | list) and holder[key] and draw(st.integers(0, 4))):
            break
        holder = holder[key]
    if draw(st.integers(0, 5)):
        holder[key] = draw(VALUES)
    else:
        del holder[key]
    return document
