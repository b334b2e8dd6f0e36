# The pcp-papi command, which needs libpcp, and neither PAPI nor libpfm4.

CLIENT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/client/*.c src/client/*/*.c))
CLIENT_SHARES := $(patsubst %,$(BUILD)/src/base/%.o,clock cpuset entries expr expr_text file list log map \
    memory metric_defs metric_portable text) \
    $(patsubst %,$(BUILD)/src/event/%.o,generic names qualifiers)
# IPC has one definition, for PCP's tools and for this one.
ipc-operand = $(shell sed -n '/^metric ipc /,/^$$/s/^$1  *//p' config/derived/formulas)
SOURCE_FLAGS += -DIPC_COUNT='"$(call ipc-operand,count)"' -DIPC_PER='"$(call ipc-operand,per)"'
# bash-completion would look for `pcp` in a file that belongs to PCP, so ours cannot be loaded on
# demand: it goes in the directory that is read when the shell starts.
COMPLETION_DIR ?= $(PCP_ETC_DIR)/bash_completion.d

.PHONY: install-client uninstall-client

all: $(OUT)/pcp-papi
$(OUT)/pcp-papi: $(CLIENT_OBJECTS) $(CLIENT_SHARES)
	@mkdir -p $(@D)
	$(LINK) -Wl,--gc-sections -o $@ $^ -lpcp -lm

# The client takes only the names of generic events.  The linker drops the functions that encode
# them, and with those the need for PAPI and libpfm4.
$(BUILD)/src/event/generic.o: SOURCE_FLAGS += -ffunction-sections
$(BUILD)/src/event/generic.o: mk/client.mk
$(BUILD)/src/client/ratio.o: config/derived/formulas

$(BUILD)/qa/unit/test_client: $(addprefix $(BUILD)/src/client/,print.o rates.o spelling.o words.o \
    stat/mean.o verify/check.o)

install: install-client
install-client: $(OUT)/pcp-papi
	install -D -m 755 -t $(DESTDIR)$(PCP_BINADM_DIR) $(OUT)/pcp-papi
	install -D -m 644 -t $(DESTDIR)$(PCP_MAN_DIR)/man1 man/pcp-papi.1
	install -D -m 644 -t $(DESTDIR)$(COMPLETION_DIR) completion/pcp-papi

uninstall: uninstall-client
uninstall-client:
	rm -f $(DESTDIR)$(PCP_BINADM_DIR)/pcp-papi $(DESTDIR)$(PCP_MAN_DIR)/man1/pcp-papi.1 \
	    $(DESTDIR)$(COMPLETION_DIR)/pcp-papi
