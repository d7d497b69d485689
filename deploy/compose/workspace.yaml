load_from:
  - grpc_server:
      socket: /var/lib/finance-code/code.socket
      location_name: finance_assets
