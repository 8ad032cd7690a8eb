"""The MCMC sampler behind `fit_mmo`. The book's page "Inside the sampler" derives it.

From the outside in:

    inputs       the design that the sampler is given
    run          sample until the chains have converged, as `diagnostics` judges
    cells        standardise the design, and reduce its tokens to a few rows
    chains       the state of a batch of chains, one sweep, and the record of the draws
    residuals    the steps for the residual SDs and correlations
    tilts        the step for residual correlations that vary by cell
    slices       that step's slice sampler (compiled)
    update       the step for a path of effects, with their covariances
    paths        which effects move together, and their normal equations
    effects      one grouping's effects, or the fixed effects
    covariance   the move of one grouping's covariance, and its tuning
    hamiltonian  that move's density, gradient and trajectory (compiled)
    sums         sums over rows (compiled)
    calibration  the test of all the above

Arrays name their axes with these words. The long axis is last, for the sake of the inner loops.

    chain        one of the chains in a batch
    feature      a column of the response, such as F1
    term         a column of a design matrix
    effect       a term for a feature, numbered term * features + feature
    level        a level of a grouping factor, such as one speaker; the fixed effects have one
    row          a row of `Cells`, which stands for several tokens
    cell         a sigma cell: the tokens that share a residual covariance
    tilt         a cell of the factors in `rescor=`: the sigma cells that share their correlations

In the model for log sigma, the rows are the cells.
"""
