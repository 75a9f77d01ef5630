apiVersion: 1
providers:
  - name: Showtell
    type: file
    options:
      path: /etc/grafana/dashboards
