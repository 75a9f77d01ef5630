rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - name: a team in order
    interval: 1m
    input_series:
      - {series: 'up{job="showtell", role="api"}', values: 1+0x30}
      - {series: 'routine_up{routine="store"}', values: 1+0x30}
      - {series: jobs_queue_depth, values: 5+0x30}
      - {series: jobs_running, values: 1+0x30}
      - {series: worker_slots, values: 2+0x30}
      - {series: jobs_longest_wait_seconds, values: 600+0x30}
      - {series: 'jobs_finished_total{status="succeeded"}', values: 0+9x30}
      - {series: 'jobs_finished_total{status="failed"}', values: 0+1x30}
      - {series: 'agent_breaker_state{agent_name="correlator"}', values: 0+0x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
  - name: everything wrong
    interval: 1m
    input_series:
      - {series: 'up{job="showtell", role="worker"}', values: 1+0x30}
      - {series: 'routine_up{routine="store"}', values: 0+0x30}
      - {series: jobs_queue_depth, values: 5+0x30}
      - {series: jobs_running, values: 1+0x30}
      - {series: worker_slots, values: 0+0x30}
      - {series: jobs_longest_wait_seconds, values: 4000+0x30}
      - {series: 'jobs_finished_total{status="succeeded"}', values: 0+1x30}
      - {series: 'jobs_finished_total{status="partial"}', values: 0+1x30}
      - {series: 'agent_breaker_state{agent_name="correlator"}', values: 2+0x30}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 30m, exp_samples: [{labels: "{}", value: 6}]}
