# The test suite's programs, and the ways to run it.

WORKLOADS := $(addprefix $(BUILD)/qa/workloads/,pages instructions threads switches team)
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard qa/programs/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard qa/unit/test_*.c))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SUITES ?= bookworm trixie sid
# Counting a whole host takes root.
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: workloads test-programs check qa-packages check-sanitizers check-matrix

qa-programs: all workloads test-programs $(UNIT_TESTS)
workloads: $(WORKLOADS)
test-programs: $(TEST_PROGRAMS)

# A sanitizer's shadow memory would add page faults and instructions to the known counts.
$(WORKLOADS) $(TEST_PROGRAMS): $(BUILD)/%: %.c qa/workloads/work.c qa/workloads/work.h
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) \
	    $(filter-out $(SANITIZERS),$(CFLAGS) $(LDFLAGS)) -pthread -o $@ $(filter %.c,$^) $(LIBS)

$(BUILD)/qa/programs/rises $(BUILD)/qa/programs/turmoil: LIBS = -lpcp
$(BUILD)/qa/programs/papi_multiplex: LIBS = -lpapi
$(BUILD)/qa/programs/table_heads: LIBS = -lpfm

qa-programs: $(BUILD)/qa/relay.so
$(BUILD)/qa/relay.so: qa/relay.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -O2 -fPIC -shared -o $@ $< -ldl

$(UNIT_TESTS): %: %.o $(AGENT_LIBRARY)
	$(LINK) -o $@ $(filter-out $(AGENT_LIBRARY),$^) $(AGENT_LIBRARY) $(AGENT_LIBS) -lcmocka

qa-packages:
	@qa/install-packages $(BUILD_PACKAGES) $(shell sed 's/#.*//' qa/packages)

# A second make, since pcp.conf may only just have been installed.
check: qa-packages
	$(MAKE) qa-programs
	$(AS_ROOT) env BUILD=$(BUILD) OUT=$(OUT) qa/check $(CHECK_FLAGS)

# The guest's tests run a build of their own, so they would show nothing new here.
check-sanitizers: qa-packages
	$(MAKE) BUILD=$(BUILD)/asan OUT=$(BUILD)/asan CFLAGS='-O1 -g $(SANITIZERS)' qa-programs
	$(AS_ROOT) env BUILD=$(BUILD)/asan OUT=$(BUILD)/asan \
	    qa/check -x guest -x no-sanitizers $(CHECK_FLAGS)

# Each suite's own compiler builds the agent, with warnings as errors, for its own kernel, PCP
# and PAPI.  An emulator takes one core, so with -j the suites run side by side.
MATRIX := $(addprefix check-guest-,$(SUITES))

.PHONY: $(MATRIX)

check-matrix: guest-packages
	@$(MAKE) --no-print-directory --keep-going --output-sync=target $(MATRIX)

$(MATRIX): check-guest-%:
	@echo "Debian $*"; GUEST_SUITE=$* BUILD=$(BUILD)/$* qa/check -g guest $(CHECK_FLAGS) \
	    $(if $(filter-out bookworm,$*),-x bookworm-only)
