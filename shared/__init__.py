"""What harnesses build on. All that they import from here needs only the standard library."""
