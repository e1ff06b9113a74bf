# process-exporter's own configuration: each process is a group, named by its id.
process_names:
  - name: "{{.PID}}"
    cmdline: [".+"]
