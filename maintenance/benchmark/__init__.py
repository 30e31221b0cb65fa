"""Times the product beside its references, in one run: `python -m maintenance.benchmark`."""
