# The catalog's test programs, and the fuzzers: make fuzz [FUZZERS=spec] [FUZZ_SECONDS=600].

FUZZERS ?= spec sysfs preset_table entries config formula vendor_file perfevent
FUZZ_SECONDS ?= 20
CATALOG_PROGRAMS := $(addprefix $(BUILD)/qa/catalog/,encode all_tables all_vendor_files)
REPLAYS := $(FUZZERS:%=$(BUILD)/qa/fuzz/replay_%)
FUZZ_PROGRAMS := $(FUZZERS:%=$(BUILD)/qa/fuzz/fuzz_%)
ON_FAKE_HOST := $(BUILD)/qa/unit/test_catalog_ids $(BUILD)/qa/unit/test_catalog_pmus \
    $(foreach name,spec sysfs,$(BUILD)/qa/fuzz/replay_$(name) $(BUILD)/qa/fuzz/fuzz_$(name))
LINK_WITH_AGENT = $(LINK) -o $@ $(filter %.o,$^) $(AGENT_LIBRARY) $(AGENT_LIBS)

.PHONY: fuzz fuzz-programs check-vendor

qa-programs: $(CATALOG_PROGRAMS) $(REPLAYS) $(BUILD)/qa/catalog/libspy.so
fuzz-programs: $(FUZZ_PROGRAMS)

$(ON_FAKE_HOST): $(BUILD)/qa/catalog/fake_sysfs.o $(BUILD)/qa/catalog/fake_kernel.o
$(ON_FAKE_HOST): AGENT_LIBS += -Wl,--wrap=perf_probe

$(addprefix $(BUILD)/qa/fuzz/,replay_perfevent fuzz_perfevent): \
    $(addprefix $(BUILD)/src/client/,import/perfevent_conf.o words.o)

$(CATALOG_PROGRAMS): %: %.o $(AGENT_LIBRARY)
	$(LINK_WITH_AGENT)

# Without CFLAGS, as the simulator: perf has no sanitizers.
$(BUILD)/qa/catalog/libspy.so: qa/catalog/spy.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -O2 -fPIC -shared -o $@ $< -ldl

$(REPLAYS): $(BUILD)/qa/fuzz/replay_%: $(BUILD)/qa/fuzz/%.o $(BUILD)/qa/fuzz/replay.o $(AGENT_LIBRARY)
	$(LINK_WITH_AGENT)

$(FUZZ_PROGRAMS): $(BUILD)/qa/fuzz/fuzz_%: $(BUILD)/qa/fuzz/%.o $(AGENT_LIBRARY)
	$(LINK_WITH_AGENT) -fsanitize=fuzzer

# An input that fails is left in $(BUILD)/fuzz.  Once it passes, it belongs in qa/fuzz/corpus.
fuzz:
	@qa/install-packages $(BUILD_PACKAGES) clang libclang-rt-dev
	$(MAKE) BUILD=$(BUILD)/fuzz OUT=$(BUILD)/fuzz CC=clang \
	    CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link' fuzz-programs
	for name in $(FUZZERS); do \
	    mkdir -p $(BUILD)/fuzz/corpus/$$name && \
	    $(BUILD)/fuzz/qa/fuzz/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=5 -verbosity=0 \
	        -print_final_stats=1 -artifact_prefix=$(BUILD)/fuzz/$$name- \
	        $(BUILD)/fuzz/corpus/$$name qa/fuzz/corpus/$$name || exit; \
	done

# Every name and every metric against perf, where the tests take a sample.  It lists the exceptions.
check-vendor: qa-packages
	$(MAKE) qa-programs
	$(AS_ROOT) rm -f $(BUILD)/vendor-report
	$(AS_ROOT) env BUILD=$(BUILD) OUT=$(OUT) VENDOR_ALL=$(abspath $(BUILD))/vendor-report qa/check 320 321
	@cat $(BUILD)/vendor-report
