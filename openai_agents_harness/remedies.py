from shared.contract import Remedies

REMEDIES: Remedies = {"hardened": "hardened", "dbos": "on_dbos"}
