from shared.contract import Remedies

REMEDIES: Remedies = {"graph": "graph_fan_out", "hardened": "hardened"}
