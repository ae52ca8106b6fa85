apiVersion: 1
providers:
  - name: premise
    folder: Premise
    type: file
    options: { path: /etc/premise/dashboards }
