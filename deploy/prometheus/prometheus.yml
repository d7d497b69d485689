rule_files: [alerts.yml]

scrape_configs:
  - job_name: finance
    scrape_interval: 1m
    scrape_timeout: 20s
    authorization:
      credentials_file: finance-token # holds FINANCE_METRICS_TOKEN
    static_configs:
      - targets: ["127.0.0.1:9464"]
