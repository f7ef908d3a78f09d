"""The practitioner study: its sample, its people, and the app that they answer in."""
