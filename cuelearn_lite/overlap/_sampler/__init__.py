"""The MCMC sampler behind `fit_mmo`. The page "Inside the sampler" derives it."""
