"""The static report of a release."""
