"""The record of a case, and the result document that judges make from it."""
