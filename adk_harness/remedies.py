from shared.contract import Remedies

REMEDIES: Remedies = {"litellm": "on_litellm", "hardened": "hardened"}
