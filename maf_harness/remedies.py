from shared.contract import Remedies

REMEDIES: Remedies = {"functional": "functional", "delegated": "delegated", "hardened": "hardened"}
