from importlib.resources import files

import pandas as pd
import pytest

import cuelearn_lite as cl

PEERS = files("cuelearn_lite.data") / "peers"
TERMS = "context*vowel + (1 + context*vowel|speaker)"


@pytest.mark.corpus("raleigh")
@pytest.mark.parametrize(("peer", "sigma"), [("brms", None), ("NumPyro", TERMS)])
def test_every_speakers_affinity_agrees_with_the_peers_answer_that_the_book_shows(peer, sigma):
    tokens = cl.datasets.raleigh().iloc[pd.read_csv(PEERS / "raleigh_rows.csv")["row"]]
    formula = f"F1 + F2 ~ {TERMS} + (1|word)"
    options = {"rescor": "1", "coding": "treatment", "outliers": "keep", "seed": 1}
    fit = cl.fit_mmo(formula, tokens, sigma=sigma, **options)
    ours = cl.summarise(fit.overlap("vowel", by=["speaker", "context"], measures="bhattacharyya"))
    theirs = pd.read_csv(PEERS / "raleigh_affinity.csv").query("peer == @peer")
    both = ours.merge(theirs, on=["speaker", "context"], suffixes=("", "_peer"))
    assert len(both) == 20
    for column, limit in {"estimate": 0.01, "lower": 0.025, "upper": 0.025}.items():
        assert (both[column] - both[f"{column}_peer"]).abs().max() < limit
