from shared.contract import Remedies

REMEDIES: Remedies = {
    "hardened": "hardened",
    "graph": "graph",
    "dbos": "dbos_capabilities",
    "temporal": "temporal_capabilities",
}
