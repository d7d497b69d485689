load_from:
  - grpc_server:
      host: dagster-code
      port: 4000
      location_name: finance_assets
