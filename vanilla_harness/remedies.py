from shared.contract import Remedies

REMEDIES: Remedies = {"delegated": "delegated", "hardened": "hardened"}
