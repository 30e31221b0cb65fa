from shared.contract import Remedies

REMEDIES: Remedies = {
    "hardened": "hardened",
    "delegated": "delegated",
    "dbos": "dbos_capabilities",
    "temporal": "temporal_capabilities",
}
