# Tests, linters and benchmarks. Included by the Makefile.

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FUZZ_SECONDS ?= 600
BILLING_CHANGES := HUGE_MAP TINY_MAP SPLIT RENAMED LRU NO_SOFTIRQ TESTS SYSCALL TIMER
TEST_OBJECTS := $(patsubst tests/objects/%.c,$(BUILD)/tests/%.o,$(wildcard tests/objects/*.c)) \
	$(BUILD)/tests/big_endian.o $(BUILD)/tests/renamed.o $(BUILD)/tests/no_lines.o $(BUILD)/tests/example.o \
	$(BUILD)/tests/sampler.o \
	$(BILLING_CHANGES:%=$(BUILD)/tests/billing-%.o)
BYTECODE_SUPPORT := $(call objects,$(wildcard tests/bytecode/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
C_FILES = $(shell find bpf dropin examples harness include workloads tests -name '*.[ch]')

.PHONY: test test-programs test-unit test-live test-sanitize test-kernels lint format fuzz bench

test-programs: all $(BUILD)/tests/unit $(BUILD)/tests/tricks $(BUILD)/tests/rewriting $(BUILD)/tests/agent $(BUILD)/tests/ring \
	$(BUILD)/tests/page $(TEST_OBJECTS)

test: test-programs
	$(MAKE) test-unit
	$(MAKE) test-live

test-unit: test-programs
	$(BUILD)/tests/unit --jobs 2

test-live: test-programs
	ci/live-tests $(BUILD)

test-sanitize:
	$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)' TAGS='$(or $(TAGS),!slow)' test

test-kernels: test-programs
	ci/test-kernels $(BUILD) $(GUESTS)

lint: $(GENERATED) $(BUILD)/gen/vmlinux.h
	HOST_FLAGS='$(subst ','\'',$(HOST_FLAGS))' BPF_FLAGS='$(BPF_FLAGS)' ci/lint

format:
	clang-format -i $(C_FILES)

bench: bench-variants $(if $(KEPLER_OBJECT),bench-dropin)

bench-%: test-programs
	$(SUDO) env GATES=$(GATES) KEPLER_OBJECT=$(KEPLER_OBJECT) PAIRS=$(PAIRS) PARTS='$(PARTS)' WAYS='$(WAYS)' \
		COMPILE_BPF='$(CLANG) $(BPF_FLAGS)' PATH="$$PATH" bench/$* $(BUILD)

fuzz: $(FUZZERS:%=fuzz-%)

fuzz-%: all $(TEST_OBJECTS)
	$(MAKE) BUILD=$(BUILD)/fuzz CC=$(CLANG) CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/fuzzers/$*
	tests/fuzz/run $(BUILD) $* $(FUZZ_SECONDS)

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(BYTECODE_SUPPORT) $(BUILD)/libswitchmark.a
	@mkdir -p $(@D)
	$(call say,LD,$@)$(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(LIBS) $(LDLIBS) -o $@

$(BUILD)/tests/unit: $(call objects,$(wildcard tests/unit/*.c)) $(BYTECODE_SUPPORT) $(BUILD)/libswitchmark.a
	@mkdir -p $(@D)
	$(call say,LD,$@)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcriterion -o $@

$(BUILD)/tests/rewriting: $(BUILD)/obj/tests/live/rewriting.o $(BYTECODE_SUPPORT) $(BUILD)/libswitchmark.a
	@mkdir -p $(@D)
	$(call say,LD,$@)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) $(LDLIBS) -o $@

$(BUILD)/tests/agent $(BUILD)/tests/ring $(BUILD)/tests/page: $(BUILD)/tests/%: $(BUILD)/obj/tests/live/%.o $(BUILD)/libswitchmark.a
	@mkdir -p $(@D)
	$(call say,LD,$@)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) $(LDLIBS) -o $@

$(BUILD)/tests/tricks: tests/live/tricks.c workloads/worker.c | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(call say,LD,$@)$(CC) $(HOST_FLAGS) $(WARNINGS) -O2 $(LDFLAGS) $^ -pthread -lbpf -o $@

$(BUILD)/tests/%.o: tests/objects/%.c bpf/kernel.h tests/objects/steps.h include/switchmark/adaptive.h | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(call say,BPF,$<)$(CLANG) $(BPF_FLAGS) $(BPF_WARNINGS) -c $< -o $@

$(BUILD)/tests/big_endian.o: tests/objects/refused.c | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(call say,BPF,$<)$(CLANG) $(BPF_FLAGS) -target bpfeb -c $< -o $@

$(BUILD)/tests/renamed.o: tests/objects/exporter.c bpf/kernel.h | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(call say,BPF,$<)$(CLANG) $(BPF_FLAGS) -Dprocess_run_time=busy_time -c $< -o $@

$(BUILD)/tests/billing-%.o: tests/objects/billing.c bpf/kernel.h tests/objects/steps.h | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(call say,BPF,$<)$(CLANG) $(BPF_FLAGS) $(BPF_WARNINGS) -D$* -c $< -o $@

$(BUILD)/tests/no_lines.o: $(BUILD)/tests/hooks.o
	@llvm-objcopy --remove-section .BTF.ext --remove-section .rel.BTF.ext $< $@

# With this kernel's types, or without them or bpftool, with the few that the harness declares.
$(BUILD)/gen/vmlinux.h: | $(TOOLCHAIN)
	@mkdir -p $(@D)
	@PATH="$$PATH:/usr/sbin" bpftool btf dump file /sys/kernel/btf/vmlinux format c >$@ 2>/dev/null || \
		printf '#define program_license unused_license\n#include "kernel.h"\n#undef program_license\n' >$@

$(BUILD)/tests/sampler.o: examples/sampler.bpf.c | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(call say,BPF,$<)$(CLANG) $(BPF_FLAGS) $(BPF_WARNINGS) -c $< -o $@

$(BUILD)/tests/example.o: examples/adaptive.bpf.c include/switchmark/adaptive.h $(BUILD)/gen/vmlinux.h
	@mkdir -p $(@D)
	$(call say,BPF,$<)$(CLANG) $(BPF_FLAGS) $(BPF_WARNINGS) -c $< -o $@
