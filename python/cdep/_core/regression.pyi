from cdep._arrays import Flags, Floats, Ints
from cdep._runtime import Runtime

def linear(
    values: Floats, outcome: Floats, covariates: Floats, blocks: Ints, runtime: Runtime
) -> dict[str, Floats]: ...
def adjusted(
    values: Floats, is_case: Flags, covariates: Floats, blocks: Ints, runtime: Runtime
) -> Floats: ...
def cox(
    values: Floats, time: Floats, event: Flags, covariates: Floats, blocks: Ints, runtime: Runtime
) -> dict[str, Floats]: ...
