name: staircase
description: stress-ng steps through 0, 25, 50, 75 and 100% load and back
duration: once
interval: 1s
workloads:
  - run: [switchmark-load, steps, "2", "0", "25", "50", "75", "100", "75", "50", "25", "0"]
    dir: "{scratch}"
    needs: [stress-ng]
