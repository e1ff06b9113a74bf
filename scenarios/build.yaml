name: build
description: make -j of a generated C tree, one job for each CPU
duration: 5s
workloads:
  - prepare: [switchmark-load, tree, "{scratch}", "{cpus*80}"]
    run: [make, "-j{cpus}"]
    dir: "{scratch}"
    needs: [cc]
