telemetry:
  enabled: false
python_logs:
  python_log_level: INFO
