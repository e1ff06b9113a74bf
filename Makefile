VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build

CLANG ?= clang
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
HOST_FLAGS := -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Iharness -Ibpf -Iinclude -isystem $(BUILD)/gen
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g -Ibpf -Iinclude -isystem $(BUILD)/gen -fdebug-prefix-map=$(CURDIR)=. \
	-idirafter /usr/include/$(shell gcc -print-multiarch)
BPF_WARNINGS := -Wall -Wextra -Wno-unused-parameter $(WERROR)
LIBS := -lbpf -lelf -lz -ljansson -lyaml -lmd -lprotobuf-c -lm -pthread
SUDO := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=EXPERIMENTAL_BPF_SAMPLE_RATE)

BPF_SOURCES := $(wildcard bpf/*.c bpf/variants/*.c bpf/observers/*.c)
EMBEDDED := $(BPF_SOURCES:bpf/%.c=$(BUILD)/gen/%.bytes.h)
SCENARIOS := $(sort $(wildcard scenarios/*.yaml))
GENERATED := $(EMBEDDED) $(BUILD)/gen/scenarios.inc $(BUILD)/gen/perfetto.pb-c.h
LIBRARY_SOURCES := $(filter-out harness/cli/%,$(wildcard harness/*/*.c harness/*/*/*.c)) $(wildcard bpf/variants/*.c)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# A short line for each file; V=1 shows the commands.
say = $(if $(filter 1,$(V)),,@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,echo '  $(1) $(2)';))

# One goal builds on all CPUs. Several do not, since each might measure while another runs.
ifeq ($(MAKELEVEL)$(word 2,$(filter-out setup,$(MAKECMDGOALS)))$(filter fuzz,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
MAKEFLAGS += --no-print-directory

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all setup run static clean

all: $(BUILD)/switchmark $(BUILD)/switchmark-load $(BUILD)/dropin/kepler.bpf.o

setup:
	@ci/setup $(if $(filter test% lint bench% fuzz%,$(MAKECMDGOALS)),test)

# `make setup run` must install before it compiles.
TOOLCHAIN := $(BUILD)/toolchain-checked
$(TOOLCHAIN): | $(filter setup,$(MAKECMDGOALS))
	@CC='$(CC)' CLANG='$(CLANG)' ci/check-toolchain
	@mkdir -p $(@D) && touch $@

run: all
	$(SUDO) $(BUILD)/switchmark run quick

# A libelf that can read zstd needs that library too.
static: | $(TOOLCHAIN)
	@$(MAKE) BUILD=$(BUILD)/static CPPFLAGS=-DSTATIC_BUILD LDFLAGS='-static -s' \
		LDLIBS=$(if $(wildcard $(shell $(CC) -print-file-name=libzstd.a)),-lzstd) all

clean:
	rm -rf $(BUILD)

$(BUILD)/bpf/%.o: bpf/%.c | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(call say,BPF,$<)$(CLANG) $(BPF_FLAGS) $(BPF_WARNINGS) -MMD -MP -c $< -o $@

# For the oldest instruction set, as Kepler's own is.
$(BUILD)/dropin/%.o: dropin/%.c include/switchmark/adaptive.h | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(call say,BPF,$<)$(CLANG) $(patsubst -mcpu=%,-mcpu=v1,$(BPF_FLAGS)) $(BPF_WARNINGS) -c $< -o $@

$(BUILD)/gen/%.bytes.h: $(BUILD)/bpf/%.o
	@mkdir -p $(@D)
	@printf '#include "host/embedded.h"\nEMBED_OBJECT(%s, "%s")\n' $(notdir $*) $< >$@

$(BUILD)/gen/scenarios.inc: $(SCENARIOS) scenarios
	@mkdir -p $(@D)
	@for file in $(SCENARIOS); do \
		printf '{"%s", "' "$$(basename "$$file" .yaml)"; \
		od -An -v -to1 "$$file" | tr -d '\n' | tr ' ' '\\'; \
		printf '"},\n'; \
	done >$@

$(BUILD)/gen/perfetto.pb-c.h: harness/timeline/perfetto.proto | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(call say,PB,$<)protoc-c --c_out=$(@D) --proto_path=$(<D) $<

$(BUILD)/obj/perfetto.pb-c.o: $(BUILD)/gen/perfetto.pb-c.h
	@mkdir -p $(@D)
	$(call say,CC,$(<:.h=.c))$(CC) $(HOST_FLAGS) $(CPPFLAGS) $(CFLAGS) -c $(<:.h=.c) -o $@

# GCC would merge the interpreter's jumps from one operation to the next, which a CPU then mispredicts.
$(BUILD)/obj/harness/interpreter/execute.o: HOST_FLAGS += $(if $(findstring clang,$(CC)),,-fno-gcse -fno-crossjumping)

$(BUILD)/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(call say,CC,$<)$(CC) $(HOST_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c $< -o $@

$(BUILD)/libswitchmark.a: $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/obj/perfetto.pb-c.o
	@rm -f $@
	$(call say,AR,$@)$(AR) rcs $@ $^

$(BUILD)/switchmark: $(call objects,$(wildcard harness/cli/*.c)) $(BUILD)/libswitchmark.a
	$(call say,LD,$@)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) $(LDLIBS) -o $@

# Workloads are measured, not checked, so a sanitizer build leaves them plain.
$(BUILD)/switchmark-load: $(wildcard workloads/*.[ch]) harness/base/random.c harness/keeper/progress_page.h | $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(call say,LD,$@)$(CC) $(HOST_FLAGS) $(WARNINGS) -O2 $(LDFLAGS) $(filter %.c,$^) -pthread -lm -o $@

-include $(wildcard tests/tests.mk packaging/packaging.mk)
-include $(shell find $(BUILD)/obj $(BUILD)/bpf -name '*.d' 2>/dev/null)
