"""A toy harness that keeps the contract and passes every probe, on the standard library."""
