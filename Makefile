VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build

CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool || echo bpftool)
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
HOST_FLAGS := -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Iharness -Ibpf -Iinclude -isystem $(BUILD)/gen
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g -Ibpf -Iinclude -isystem $(BUILD)/gen -fdebug-prefix-map=$(CURDIR)=. \
	-idirafter /usr/include/$(shell gcc -print-multiarch)
BPF_WARNINGS := -Wall -Wextra -Wno-unused-parameter $(WERROR)
LIBS := -lbpf -lelf -lz -ljansson -lyaml -lmd -lm -pthread
SUDO := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=EXPERIMENTAL_BPF_SAMPLE_RATE)

BPF_SOURCES := $(wildcard bpf/*.c bpf/variants/*.c bpf/observers/*.c)
SKELETONS := $(BPF_SOURCES:bpf/%.c=$(BUILD)/gen/%.skel.h)
SCENARIOS := $(sort $(wildcard scenarios/*.yaml))
GENERATED := $(SKELETONS) $(BUILD)/gen/scenarios.inc
LIBRARY_SOURCES := $(filter-out harness/cli/%,$(wildcard harness/*/*.c)) $(wildcard bpf/variants/*.c)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all setup run clean

all: $(BUILD)/switchmark $(BUILD)/switchmark-load $(BUILD)/dropin/kepler.bpf.o

setup:
	ci/setup $(if $(filter test% lint bench% fuzz%,$(MAKECMDGOALS)),test)

# `make -j setup run` must install before it compiles.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

run: all
	$(SUDO) $(BUILD)/switchmark run quick

clean:
	rm -rf $(BUILD)

$(BUILD)/bpf/%.o: bpf/%.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) $(BPF_WARNINGS) -MMD -MP -c $< -o $@.full -MT $@ -MF $(@:.o=.d)
	$(BPFTOOL) gen object $@ $@.full

# For the oldest instruction set, as Kepler's own is.
$(BUILD)/dropin/%.o: dropin/%.c include/switchmark/adaptive.h | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CLANG) $(filter-out -mcpu=%,$(BPF_FLAGS)) $(BPF_WARNINGS) -c $< -o $@

$(BUILD)/gen/%.skel.h: $(BUILD)/bpf/%.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name $(notdir $*)_bpf >$@

$(BUILD)/gen/scenarios.inc: $(SCENARIOS) scenarios
	@mkdir -p $(@D)
	for file in $(SCENARIOS); do \
		printf '{"%s", "' "$$(basename "$$file" .yaml)"; \
		od -An -v -to1 "$$file" | tr -d '\n' | tr ' ' '\\'; \
		printf '"},\n'; \
	done >$@

$(BUILD)/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c $< -o $@

$(BUILD)/libswitchmark.a: $(call objects,$(LIBRARY_SOURCES))
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/switchmark: $(call objects,$(wildcard harness/cli/*.c)) $(BUILD)/libswitchmark.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# Workloads are measured, not checked, so a sanitizer build leaves them plain.
$(BUILD)/switchmark-load: $(wildcard workloads/*.[ch]) harness/base/random.c harness/keeper/progress_page.h | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(WARNINGS) -O2 $(LDFLAGS) $(filter %.c,$^) -pthread -lm -o $@

-include $(wildcard tests/tests.mk packaging/packaging.mk)
-include $(shell find $(BUILD)/obj $(BUILD)/bpf -name '*.d' 2>/dev/null)
