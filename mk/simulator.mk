# The simulator: a library that tests preload into the agent.  See qa/sim/README.md.

SIMULATOR := $(BUILD)/qa/sim/libsim.so
SIMULATOR_SOURCES := $(wildcard qa/sim/*.c)

.PHONY: simulator
simulator qa-programs: $(SIMULATOR)

# Without CFLAGS: it stands below the sanitizers, and is loaded into programs that have none.
$(SIMULATOR): $(SIMULATOR_SOURCES) $(wildcard qa/sim/*.h)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -O2 -g -fPIC -fvisibility=hidden -shared -o $@ \
	    $(SIMULATOR_SOURCES) -ldl
