# `dagster dev -w workspace.yaml` opens the project in TCMQA_PROJECT, or else the one that `make demo` made.
load_from:
  - python_module:
      module_name: tcmqa_assets.definitions
      location_name: tcmqa
