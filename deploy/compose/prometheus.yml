global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [rules/*.yaml]

# By DNS, so that each replica of `docker compose up --scale worker=3` is scraped.
scrape_configs:
  - job_name: premise
    dns_sd_configs:
      - { names: [gateway, manager, memory, belief, worker], type: A, port: 7446, refresh_interval: 10s }
    relabel_configs:
      - { source_labels: [__meta_dns_name], target_label: job, replacement: premise-$1 }
