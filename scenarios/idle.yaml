name: idle
description: Nothing but the machine's own background
duration: 3s
# So few switches give a cost for the unsampled variants only.
variants: [probe, exact]
workloads:
  - run: [sleep, "86400"]
