# The test suite's programs, and the ways to run it.

WORKLOADS := $(addprefix $(BUILD)/qa/workloads/,pages instructions threads switches)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard qa/unit/test_*.c))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: workloads check check-sanitizers

qa-programs: all workloads $(UNIT_TESTS)
workloads: $(WORKLOADS)

# A sanitizer's shadow memory would add page faults and instructions to the known counts.
$(WORKLOADS): $(BUILD)/%: %.c qa/workloads/work.c qa/workloads/work.h
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) \
	    $(filter-out $(SANITIZERS),$(CFLAGS) $(LDFLAGS)) -pthread -o $@ $(filter %.c,$^)

$(UNIT_TESTS): %: %.o $(AGENT_LIBRARY)
	$(LINK) -o $@ $(filter-out $(AGENT_LIBRARY),$^) $(AGENT_LIBRARY) $(AGENT_LIBS) -lcmocka

check: qa-programs
	BUILD=$(BUILD) OUT=$(OUT) qa/check

# The guest's tests run a build of their own, so they would show nothing new here.
check-sanitizers:
	$(MAKE) BUILD=$(BUILD)/asan OUT=$(BUILD)/asan CFLAGS='-O1 -g $(SANITIZERS)' qa-programs
	BUILD=$(BUILD)/asan OUT=$(BUILD)/asan qa/check $(or $(TESTS),-x guest -x no-sanitizers)
