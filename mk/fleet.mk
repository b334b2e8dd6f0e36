# The fleet kit: profiles of always-on events, and what Prometheus and Grafana need for them.

.PHONY: install-fleet uninstall-fleet check-grafana

install: install-fleet
install-fleet:
	install -D -m 644 -t $(DESTDIR)$(ADM_DIR)/fleet $(wildcard config/fleet/*)

uninstall: uninstall-fleet
uninstall-config: uninstall-fleet
uninstall-fleet:
	rm -rf $(DESTDIR)$(ADM_DIR)/fleet
	test ! -L $(CONFIG_DIR)/fleet.conf || rm $(CONFIG_DIR)/fleet.conf

# It downloads Grafana's schema with npm, so it is in no group of qa/group.
check-grafana:
	@command -v npm >/dev/null || qa/install-packages npm
	env BUILD=$(BUILD) OUT=$(OUT) qa/check 649
