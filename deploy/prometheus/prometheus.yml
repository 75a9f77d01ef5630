global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # Each process counts for itself, so each is a target. Compose's DNS gives one address for every replica.
  - job_name: showtell
    dns_sd_configs:
      - names: [api, worker]
        type: A
        port: 8000
        refresh_interval: 15s
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: role}
