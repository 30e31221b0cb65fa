"""Each file is one probe: a stimulus and its judge. None names a framework."""
