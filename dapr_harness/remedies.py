from shared.contract import Remedies

REMEDIES: Remedies = {"more-threads": "more_threads", "hardened": "hardened"}
