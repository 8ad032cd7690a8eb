"""The sampler behind `fit_listeners`. It loads Numba, so import it only when it is needed."""
