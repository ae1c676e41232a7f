"""The mixture by MCMC. Only this module knows PyMC and ArviZ, whose major versions differ.

PyMC is handed the posterior and its gradient ready made. Nothing is compiled, so a fit starts at
once, and gives the same draws with or without a C compiler.
"""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cdep._arrays import Floats
from cdep._runtime import stop_if_abandoned
from cdep.per_study.laplace import Posterior, whitening

CHAINS = 4
TUNING = 200
DRAWS = 500

# Warning filters, loggers and PyTensor's settings belong to the whole process.
_one_at_a_time = threading.Lock()


def sample_posterior(posterior: Posterior, mode: Floats, seed: int) -> Floats:
    """NUTS draws as chains x draws x parameters. Whitened axes let it take long steps."""
    axes = whitening(posterior(mode))

    def log_density(z: Floats) -> tuple[float, Floats]:
        # A trial step may fly far out, where NUTS expects an infinity and turns back.
        with np.errstate(all="ignore"):
            value, gradient, _ = posterior(mode + axes @ z)
            return -value, -gradient @ axes

    with _quietly(), _interruptible() as count_draw:
        import pymc as pm
        from pytensor.configdefaults import config

        with config.change_flags(cxx="", mode="FAST_COMPILE"), pm.Model():
            pm.Potential("posterior", _as_node(log_density, pm.Flat("z", shape=len(mode))))
            rng = np.random.default_rng(seed)
            trace = pm.sample(
                DRAWS,
                tune=TUNING,
                chains=CHAINS,
                cores=1,
                step=pm.NUTS(),
                initvals=[{"z": start} for start in rng.normal(size=(CHAINS, len(mode)))],
                random_seed=rng,
                progressbar=False,
                callback=count_draw,
                compute_convergence_checks=False,
                return_inferencedata=False,
            )
    return np.asarray(mode + np.array(trace.get_values("z", combine=False)) @ axes.T)


def diagnose(draws: Floats) -> tuple[float, float]:
    """The worst R-hat and the least effective sample size among the parameters."""
    with _quietly():
        import arviz as az

        each = np.moveaxis(draws, -1, 0)
        return max(float(az.rhat(x)) for x in each), min(float(az.ess(x)) for x in each)


def _as_node(log_density: Callable[[Floats], tuple[float, Floats]], position: Any) -> Any:
    import pytensor.tensor as pt
    from pytensor.graph.op import Op

    class LogDensity(Op):
        itypes = (pt.dvector,)
        otypes = (pt.dscalar, pt.dvector)

        def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
            outputs[0][0], outputs[1][0] = map(np.asarray, log_density(inputs[0]))

        def L_op(self, inputs: Any, outputs: Any, gradients: Any) -> list[Any]:
            return [gradients[0] * outputs[1]]

    return LogDensity().make_node(position).outputs[0]


@contextmanager
def _interruptible() -> Iterator[Callable[[Any, Any], None]]:
    """A callback for each draw. On Ctrl-C PyMC would go on to the next chain, and return less."""
    drawn, cut_short = 0, False

    def count_draw(trace: Any, draw: Any) -> None:
        nonlocal drawn, cut_short
        stop_if_abandoned()
        if cut_short := draw.chain != drawn // (TUNING + DRAWS):
            raise KeyboardInterrupt
        drawn += 1

    try:
        yield count_draw
    finally:
        if cut_short:
            raise KeyboardInterrupt
    if drawn < CHAINS * (TUNING + DRAWS):
        raise KeyboardInterrupt


@contextmanager
def _quietly() -> Iterator[None]:
    """The libraries announce new versions, a missing compiler or BLAS, and every chain."""
    with _one_at_a_time, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        before = logging.root.manager.disable
        logging.disable(max(before, logging.WARNING))
        try:
            yield
        finally:
            logging.disable(before)
