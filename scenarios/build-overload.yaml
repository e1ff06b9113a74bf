name: build-overload
description: make -j of a generated C tree, eight jobs for each CPU
duration: 5s
workloads:
  - prepare: [switchmark-load, tree, "{scratch}", "{cpus*80}"]
    run: [make, "-j{cpus*8}"]
    dir: "{scratch}"
    needs: [cc]
