load_from:
  - python_module:
      module_name: steamrec_dagster.definitions
      location_name: steamrec
