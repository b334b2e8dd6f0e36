# For the scrape_configs of prometheus.yml.  The same job serves every kind of host.
  - job_name: papi
    static_configs:
      - targets: ['localhost:44322']
    # The rules take rates over four of these.
    scrape_interval: 15s
    params:
      # Whatever each host counts all the time.
      names: ['papi.fleet']
      # Over its socket, pmcd knows that pmproxy is PCP's own user, who may see containers.
      hostspec: ['local:']
    metric_relabel_configs:
      # The names that cAdvisor has for a pod.
      - {source_labels: [pod], target_label: pod_uid}
      - {source_labels: [pod_name], target_label: pod}
      - {source_labels: [exported_job], target_label: slurm_job}
      - action: labeldrop
        regex: pod_name|exported_job|agent|domainname|machineid|userid|groupid|instid
