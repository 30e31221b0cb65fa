"""Takes harnesses through cases: installs, runs, has the history judged, and keeps the evidence."""
