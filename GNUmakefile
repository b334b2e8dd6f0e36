# Builds, installs and tests pmdapapi.  CC, CPPFLAGS, CFLAGS, LDFLAGS and DESTDIR are honoured.
# Objects go under BUILD and finished programs in OUT, so that builds with other compilers or
# flags can stand side by side.  Each further subject has its rules in mk/.

VERSION := 1.1.0
BUILD ?= build
OUT ?= .
CFLAGS ?= -O2 -g
WERROR ?= -Werror

PCP_CONF ?= $(PCP_DIR)/etc/pcp.conf
-include $(PCP_CONF)
ADM_DIR = $(PCP_PMDASADM_DIR)/hwpapi
AGENT_DIR = $(PCP_PMDAS_DIR)/hwpapi
# Where people look for it.  Not a link to AGENT_DIR: pmcd would find a .NeedInstall in both.
ALIAS_DIR = $(PCP_PMDAS_DIR)/papi

SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Isrc -I.
WARNINGS = -Wall -Wextra -Wstrict-prototypes $(WERROR)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) -fPIC -fno-semantic-interposition -MMD -MP $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS)
AGENT_LIBS = -lpcp_pmda -lpcp -lpapi -lpfm -lcap -lbpf -lm

AGENT_SOURCES := $(filter-out src/client/% %.bpf.c,$(wildcard src/*/*.c src/source/*/*.c))
AGENT_OBJECTS := $(AGENT_SOURCES:%.c=$(BUILD)/%.o)
AGENT_LIBRARY := $(BUILD)/libagent.a
AGENT_PROGRAMS := $(if $(wildcard src/main.c),$(OUT)/pmdapapi $(OUT)/pmda_papi.so)

.PHONY: all install install-agent uninstall uninstall-agent clean qa-programs build-packages
.DELETE_ON_ERROR:
.SECONDARY:

all: $(AGENT_LIBRARY) $(AGENT_PROGRAMS) $(OUT)/root

# -MT keeps the dependencies good whether BUILD is given as a relative or an absolute path.
$(BUILD)/%.o: %.c GNUmakefile
	@mkdir -p $(@D)
	$(COMPILE) -MT '$$(BUILD)/$*.o' -c -o $@ $<

# The compiler's dependency files do not see the texts that the assembler includes.
$(filter $(BUILD)/src/pmda/%,$(AGENT_OBJECTS)): $(wildcard help)

$(BUILD)/src/base/metric_portable.o: config/derived/formulas

$(AGENT_LIBRARY): $(AGENT_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(OUT)/pmdapapi: $(BUILD)/src/main.o $(AGENT_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(AGENT_LIBS)

$(BUILD)/exports:
	@mkdir -p $(@D)
	echo '{ global: papi_init; local: *; };' >$@

$(OUT)/pmda_papi.so: $(AGENT_LIBRARY) $(BUILD)/exports
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-u,papi_init -Wl,--version-script=$(BUILD)/exports -o $@ $< $(AGENT_LIBS)

$(OUT)/root: pmns
	@mkdir -p $(@D)
	cp $< $@

# As PCP lays out its own agents: the files in one directory, and links to them in another
# where Install may write.
AGENT_EXECUTABLES = $(OUT)/pmdapapi $(OUT)/pmda_papi.so Install Remove
AGENT_DATA = $(OUT)/root pmns help domain.h
AGENT_FILES = $(notdir $(AGENT_EXECUTABLES) $(AGENT_DATA))

install: install-agent
install-agent: all
	install -d $(DESTDIR)$(ADM_DIR) $(DESTDIR)$(AGENT_DIR)
	install -m 755 $(AGENT_EXECUTABLES) $(DESTDIR)$(ADM_DIR)
	install -m 644 $(AGENT_DATA) $(DESTDIR)$(ADM_DIR)
ifneq ($(ADM_DIR),$(AGENT_DIR))
	ln -sfr $(addprefix $(DESTDIR)$(ADM_DIR)/,$(AGENT_FILES)) $(DESTDIR)$(AGENT_DIR)
endif
	test ! -L $(DESTDIR)$(ALIAS_DIR) || rm $(DESTDIR)$(ALIAS_DIR)
	install -d $(DESTDIR)$(ALIAS_DIR)
	ln -sfr $(addprefix $(DESTDIR)$(ADM_DIR)/,$(AGENT_FILES)) $(DESTDIR)$(ALIAS_DIR)
	install -D -m 644 -t $(DESTDIR)$(PCP_MAN_DIR)/man1 man/pmdapapi.1

uninstall: uninstall-agent
uninstall-agent:
	@test -n "$(PCP_PMDAS_DIR)" || { echo "$(PCP_CONF) is missing: is PCP installed?"; exit 1; }
	rm -rf $(DESTDIR)$(ADM_DIR) $(DESTDIR)$(AGENT_DIR) $(DESTDIR)$(ALIAS_DIR)
	rm -f $(DESTDIR)$(PCP_MAN_DIR)/man1/pmdapapi.1

BUILD_PACKAGES = gcc libc6-dev pcp libpcp3-dev libpcp-pmda3-dev libpapi-dev libpfm4-dev \
    libcap-dev clang libbpf-dev

build-packages:
	@qa/install-packages $(BUILD_PACKAGES)

clean:
	rm -rf $(BUILD) $(OUT)/pmdapapi $(OUT)/pmda_papi.so $(OUT)/pcp-papi $(OUT)/root

include $(wildcard mk/*.mk)
-include $(shell find $(BUILD)/src $(BUILD)/qa $(BUILD)/bench -name '*.d' 2>/dev/null)
