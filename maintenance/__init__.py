"""Commands for this project's maintainers. They are not part of the wheel."""
