"""From hertz to coefficients on a large corpus, against lme4's fit to each formant alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl

KEY = Path(__file__).parents[1] / "reference" / "onze_lmer.csv"
TERMS = {"(Intercept)": "Intercept", "vowelFLEECE": "vowel[FLEECE]", "genderM": "gender[men]"}


@pytest.mark.corpus("onze")
def test_a_line_in_birth_year_agrees_with_lme4():
    with pytest.warns(cl.DataWarning, match="Set aside 12 "):
        tokens = cl.normalise(cl.datasets.onze(), ["F1", "F2"]).dropna()
    pair = tokens[tokens["vowel"].isin(["DRESS", "FLEECE"])]
    pair = pair.assign(vowel=pair["vowel"].astype(str), decade=(pair["birth_year"] - 1930) / 10)
    formula = "F1 + F2 ~ vowel*gender*decade + (1 + vowel|speaker) + (1|word)"
    # The draws are nearly independent, so 250 fix each mean to a fifteenth of a standard error.
    with pytest.warns(cl.ConvergenceWarning):
        draws = cl.fit_mmo(formula, pair, chains=1, draws=250, seed=1).parameters()

    key = pd.read_csv(KEY)
    terms = [":".join(TERMS.get(part, part) for part in term.split(":")) for term in key["term"]]
    ours = draws["b_" + key["feature"].str[:2] + "_" + terms].to_numpy()
    np.testing.assert_array_less(abs(ours.mean(axis=0) - key["estimate"]), key["se"] / 2)
    np.testing.assert_allclose(ours.std(axis=0), key["se"], rtol=0.2)
