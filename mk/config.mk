# The agent's config file.  One that is already there belongs to the administrator.

AGENT_CONFIG = $(DESTDIR)$(PCP_SYSCONF_DIR)/hwpapi/papi.conf

.PHONY: install-config uninstall-config

install: install-config
install-config:
	test -e $(AGENT_CONFIG) || install -D -m 644 config/papi.conf $(AGENT_CONFIG)

uninstall: uninstall-config
uninstall-config:
	if cmp -s config/papi.conf $(AGENT_CONFIG); then \
	    rm $(AGENT_CONFIG) && rmdir --ignore-fail-on-non-empty $(dir $(AGENT_CONFIG)); \
	fi
