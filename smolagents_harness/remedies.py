from functools import partial

from shared.contract import Remedies

from .capabilities import run_capped
from .model import make_model

REMEDIES: Remedies = {
    "parallel-fan-out": {"orchestrator_workers.run": partial(run_capped, limit=32)},
    "gives-up-in-time": {"model.make_model": partial(make_model, retry=False)},
}
