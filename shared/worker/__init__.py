"""What runs inside a harness's environment: the host that imports it, and the jobs it forks."""
