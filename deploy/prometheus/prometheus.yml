global:
  scrape_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: jedi
    authorization:
      credentials_file: /run/secrets/jedi_key
    static_configs:
      - targets: ["jedi:8000"]
