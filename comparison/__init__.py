"""The engine: cases run, the server records, judges read the record, views draw results."""

VERSION = "0.1.0"
