# Live counters from a private pmcd, on this host or in the guest.

.PHONY: demo demo-guest

# A second make, since pcp.conf may only just have been installed.
demo: build-packages
	@$(MAKE) -s all workloads
	@$(AS_ROOT) env BUILD=$(BUILD) OUT=$(OUT) demo/host

demo-guest: guest-packages
	@echo "Booting an emulated Arm machine, whose PMU counts instructions and cycles ..."
	@BUILD=$(BUILD) qa/guest/run demo/guest demo/common
