groups:
  - name: finance
    rules:
      - alert: FinanceMetricsMissing
        expr: finance_scrape_complete == 0 or up{job="finance"} == 0 or absent(up{job="finance"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Postgres, ClickHouse or `finance metrics` does not answer, so other alerts may be silent.

      - alert: FinanceSlotMissing
        expr: finance_scrape_complete == 1 unless on (job, instance) finance_slot_active
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Postgres has no replication slot. Start CDC.

      - alert: FinanceSlotHasNoReader
        expr: finance_slot_active == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Nothing reads the slot {{ $labels.slot }}. Start its CDC, or drop it."

      - alert: FinanceSlotLagging
        expr: finance_slot_lag_bytes > 2 ^ 30
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The slot {{ $labels.slot }} is {{ $value | humanize1024 }}B behind."

      - alert: FinanceSlotRetainsLog
        expr: finance_slot_retained_bytes > finance_slot_headroom_bytes or finance_slot_retained_bytes > 50 * 2 ^ 30
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Postgres keeps {{ $value | humanize1024 }}B for {{ $labels.slot }}. The slot or the disk is at risk."

      - alert: FinanceSlotLost
        expr: finance_slot_lost == 1
        labels: { severity: critical }
        annotations:
          summary: "Postgres invalidated the slot {{ $labels.slot }}. CDC must copy the table again."

      - alert: FinanceCdcDelayed
        expr: finance_cdc_delay_seconds > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "ClickHouse lacks a payment recorded {{ $value | humanizeDuration }} ago."

      - alert: FinanceControlFailed
        expr: finance_control_failed{blocks="true"}
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.control }} failed for {{ $labels.entity }} {{ $labels.period }}."

      - alert: FinanceCheckFailed
        expr: finance_check_failed
        labels: { severity: critical }
        annotations:
          summary: "The check {{ $labels.name }} failed. Dagster has its rows."

      - alert: FinanceApprovalWaiting
        expr: finance_oldest_waiting_voucher_age_seconds > 86400
        labels: { severity: warning }
        annotations:
          summary: "A voucher of {{ $labels.entity }} has waited {{ $value | humanizeDuration }}."

      - alert: FinanceSealOverdue
        expr: finance_unsealed_past_cutoff_seconds > 10 * 86400
        labels: { severity: warning }
        annotations:
          summary: "A month of {{ $labels.entity }} has no seal {{ $value | humanizeDuration }} after its cut-off."
