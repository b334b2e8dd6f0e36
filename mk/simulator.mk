# The simulator: a library that tests preload into the agent.  See qa/sim/README.md.

SIMULATOR := $(BUILD)/qa/sim/libsim.so
SIMULATOR_SOURCES := $(wildcard qa/sim/*.c)
SIMULATOR_PROBE := $(BUILD)/qa/sim/perf-rules

.PHONY: simulator check-random
simulator qa-programs: $(SIMULATOR) $(SIMULATOR_PROBE)

# Without CFLAGS: it stands below the sanitizers, and is loaded into programs that have none.
$(SIMULATOR): $(SIMULATOR_SOURCES) $(wildcard qa/sim/*.h)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -O2 -g -fPIC -fvisibility=hidden -shared -o $@ \
	    $(SIMULATOR_SOURCES) -ldl

GUEST_PROGRAMS += $(SIMULATOR_PROBE)
guest-programs: $(SIMULATOR_PROBE)
$(SIMULATOR_PROBE): qa/sim/probe/rules.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -O2 -o $@ $< -ldl

SEED ?= 0
RUNS ?= 10000
check-random: all simulator
	$(AS_ROOT) env BUILD=$(BUILD) OUT=$(OUT) SEED=$(SEED) RUNS=$(RUNS) qa/220
