/* The observers' part of result.json. */
#include "result/field_rows.h"

// clang-format off
#define OWNER struct source_cost
static const struct shape source_cost = {OBJECT(
    REQUIRED(source, text), FIELD(calls, number), FIELD(ns_per_call, number),
    FIELD(cpu_fraction, number)
), .one_line = true};
#undef OWNER

#define OWNER struct unclaimed_point
static const struct shape unclaimed_point = {OBJECT(
    FIELD(end_ns, number), FIELD(sampled, number), FIELD(traced, number),
    FIELD(utilisation, number)
), .one_line = true};
#undef OWNER

#define OBSERVATION_FIELDS \
    KEY("wall_ns", common.wall_ns, number), KEY("missing", common.missing, LIST_OF(text)), \
    KEY("costs", common.costs, LIST_OF(source_cost))

#define OWNER struct unclaimed_result
const struct shape unclaimed_shape = {OBJECT(
    OBSERVATION_FIELDS, FIELD(sampled, number),
    FIELD(traced, number), FIELD(difference, number), FIELD(utilisation, number),
    FIELD(series, LIST_OF(unclaimed_point))
), .nullable = true};
#undef OWNER

#define OWNER struct cpu_frequency
static const struct shape cpu_frequency = {OBJECT(
    FIELD(cpu, integer), KEY("cycles_khz", khz[SOURCE_CYCLES], number),
    KEY("aperf_khz", khz[SOURCE_APERF], number),
    KEY("tracepoint_khz", khz[SOURCE_TRACEPOINT], number),
    KEY("sysfs_khz", khz[SOURCE_SYSFS], number), FIELD(disagreement, number), FIELD(busy_ns, number)
), .one_line = true};
#undef OWNER

#define OWNER struct process_frequency
static const struct shape process_frequency = {OBJECT(
    FIELD(pid, integer), REQUIRED(comm, text), FIELD(cycles, number), FIELD(khz, number)
), .one_line = true};
#undef OWNER

#define OWNER struct frequency_result
const struct shape frequency_shape = {OBJECT(
    OBSERVATION_FIELDS, FIELD(base_khz, number),
    FIELD(disagreement, number), FIELD(round_khz, LIST_OF(number)),
    FIELD(cpus, LIST_OF(cpu_frequency)), FIELD(processes, LIST_OF(process_frequency))
), .nullable = true};
#undef OWNER

#define OWNER struct rstat_level
static const struct shape rstat_level = {OBJECT(
    FIELD(level, integer), FIELD(locks, number), FIELD(contended, number), FIELD(yielded, number),
    FIELD(flushes, number), FIELD(flush_ns, number)
), .one_line = true};
#undef OWNER

#define OWNER struct rstat_result
const struct shape rstat_shape = {OBJECT(
    OBSERVATION_FIELDS, FIELD(locks, number),
    FIELD(contended, number), FIELD(yielded, number), FIELD(wait_ns, number),
    FIELD(hold_ns, number), FIELD(flushes, number), FIELD(flush_ns, number),
    FIELD(flush_function, text), FIELD(cpu_fraction, number), FIELD(levels, LIST_OF(rstat_level)),
    FIELD(wait_log2_counts, LIST_OF(number)), FIELD(hold_log2_counts, LIST_OF(number)),
    FIELD(flush_log2_counts, LIST_OF(number)), FIELD(failures, LIST_OF(failure_shape))
), .nullable = true};
#undef OWNER

#define OWNER struct observers_result
const struct shape observers_shape = {OBJECT(
    FIELD(unclaimed, unclaimed_shape), FIELD(frequency, frequency_shape),
    FIELD(rstat, rstat_shape)
)};
#undef OWNER
// clang-format on
