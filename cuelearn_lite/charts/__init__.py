"""The book's figures, as Altair charts that you can go on editing.

The modules here draw any data. Those in `figures` draw one chapter's figures, and those whose
names start with an underscore hold the parts that all of them are built from.
"""

from ._text import escape_html
from .estimates import interaction, intervals, scatter
from .figures.mixtures import d_prime_explorer, mixture_explorer, rule_curves
from .figures.trading import likelihood_surface, trading_explorer, trading_panels
from .histograms import cue_histograms
from .learning import mixture_scrubber, population
from .listeners import listener_intervals, psychometric, response_curves
from .posterior import predictive_check, spaghetti, trace
from .ribbons import ribbon
from .sounds import spectrogram
from .style import COLOURS, age_slider, colour, setup, slider
from .vowels import ellipse_plot, summarise_clouds, vowel_plot

escape_html()

__all__ = [
    "COLOURS",
    "age_slider",
    "colour",
    "cue_histograms",
    "d_prime_explorer",
    "ellipse_plot",
    "interaction",
    "intervals",
    "likelihood_surface",
    "listener_intervals",
    "mixture_explorer",
    "mixture_scrubber",
    "population",
    "predictive_check",
    "psychometric",
    "response_curves",
    "ribbon",
    "rule_curves",
    "scatter",
    "setup",
    "slider",
    "spaghetti",
    "spectrogram",
    "summarise_clouds",
    "trace",
    "trading_explorer",
    "trading_panels",
    "vowel_plot",
]
