load_from:
  - python_module:
      module_name: finance_assets.definitions
      location_name: finance_assets
      working_directory: .
