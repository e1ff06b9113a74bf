/* An event of one PMU, as sysfs describes it: "msr/aperf/" or "cpu/event=0xc2,umask=1/". */
#pragma once

#include "host/events.h"

/* `name` must outlive the event. */
bool pmu_event_parse(const char *name, struct event *event, struct error *err);
