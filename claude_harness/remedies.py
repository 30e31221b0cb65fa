from shared.contract import Remedies

REMEDIES: Remedies = {"defer": "deferred", "hardened": "hardened"}
