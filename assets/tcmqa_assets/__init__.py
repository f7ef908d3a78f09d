"""The pipeline as Dagster assets, checks, jobs, sensors and a schedule. The logic is in `tcmqa`."""
